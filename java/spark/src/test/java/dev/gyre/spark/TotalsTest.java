package dev.gyre.spark;

import static org.apache.spark.sql.functions.udf;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Plans;
import dev.gyre.spark.testing.RandomTable;
import dev.gyre.spark.testing.RandomTotals;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.spark.SparkArithmeticException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Partial aggregates, and conditions that Spark evaluates, inside the scan. */
class TotalsTest extends SparkTest {
  private static final AtomicInteger CALLS = new AtomicInteger();

  private Dataset<Row> source;

  /** Stores the rows of a query as the view {@code t}. */
  private void store(String query) {
    source = sql(query);
    roundTrip(source).createOrReplaceTempView("t");
    source.createOrReplaceTempView("oracle");
  }

  /** Checks a query of {@code t}, and returns how many rows its scan handed to Spark. */
  private long handedOver(String query) {
    Dataset<Row> ours = sql(query);
    assertSameRows(ours, sql(query.replace("FROM t", "FROM oracle")));
    return Plans.metric(ours, "numOutputRows");
  }

  @ParameterizedTest
  @ValueSource(ints = {10, 11})
  void randomTotalsAgree(int seed) {
    compareRandomTotals(seed, 12);
  }

  private void compareRandomTotals(int seed, int queries) {
    set("spark.sql.ansi.enabled", seed % 2 == 0);
    set(
        "spark.sql.session.timeZone",
        RandomTotals.ZONES.get((seed + 1) % RandomTotals.ZONES.size()));
    // Parquet's own pruning loses NaNs and negative zeros.
    set("spark.sql.parquet.filterPushdown", false);
    RandomTable table = new RandomTable(seed, 20_000, 1, RandomTotals.TYPES);
    spark.createDataFrame(table.rows, table.schema).coalesce(1).write().parquet(path("parquet"));
    Dataset<Row> parquet = spark.read().parquet(path("parquet"));
    new RandomTotals(table).compare(roundTrip(parquet), parquet, queries);
  }

  static IntStream moreSeeds() {
    return IntStream.concat(IntStream.of(12), IntStream.range(2000, 2040));
  }

  @ParameterizedTest
  @MethodSource("moreSeeds")
  @Tag("soak")
  void moreRandomTotalsAgree(int seed) {
    compareRandomTotals(seed, 24);
  }

  @Test
  void statisticsAnswerForZonesThatPassWhole() {
    store(
        """
        SELECT id, IF(id % 7 = 0 OR id BETWEEN 16000 AND 33000, NULL, hash(id)) AS holes,
          decimal(hash(id, 1)) * 0.01 AS price, date_add(DATE '2020-01-01', int(-id / 100)) AS day,
          IF(id = 70000, double('NaN'), hash(id, 2) / 7) AS noise, IF(id < 50000, -0.0D, 0.0D) AS zero
        FROM range(0, 200000, 1, 1)""");
    set("spark.sql.files.minPartitionNum", 1);
    for (String rows : new String[] {"id > 100", "id BETWEEN 9000 AND 190000", "id != 80000"}) {
      for (String measures :
          new String[] {
            "count(*), count(holes), min(holes), max(holes), min(day)",
            "max(price), max(noise), min(noise), max(id)"
          }) {
        Dataset<Row> ours = sql("SELECT " + measures + " FROM t WHERE " + rows);
        assertSameRows(ours, sql("SELECT " + measures + " FROM oracle WHERE " + rows));
        assertThat(Plans.metric(ours, "zonesPruned")).as(measures).isGreaterThan(14);
      }
    }
    handedOver("SELECT min(zero), max(zero), count(holes) FROM t WHERE id > 100");
    handedOver("SELECT count(holes), max(holes) FROM t WHERE id BETWEEN 16384 AND 32767");
    handedOver("SELECT count(holes), max(price) FROM t WHERE id > 100 AND holes > -2000000000");
  }

  @Test
  void onlyGroupsLeaveTheScan() {
    store(
        """
        SELECT id, tinyint(id % 5) AS small, named_struct('city', 'c' || id % 3) AS place,
          decimal(id % 1000) * 0.01 AS price, date_add(DATE '2020-01-01', int(id / 100)) AS day,
          make_dt_interval(0, 0, 0, id) AS took, IF(id % 2 = 0, array(1), NULL) AS items
        FROM range(50000)""");
    String totals =
        "sum(price * (1 - price)), avg(small), max(took), count(items), min(place.city)";
    assertThat(handedOver("SELECT " + totals + " FROM t WHERE id > 7")).isEqualTo(1);
    assertThat(handedOver("SELECT place.city, " + totals + " FROM t GROUP BY 1")).isEqualTo(3);
    assertThat(handedOver("SELECT DISTINCT SMALL, year(day) FROM t")).isEqualTo(10);
    assertThat(handedOver("SELECT count(DISTINCT small), sum(id) FROM t")).isEqualTo(5);
    assertThat(handedOver("SELECT count(*), sum(id) FROM t WHERE id < 0")).isLessThanOrEqualTo(1);
    assertThat(handedOver("SELECT date_format(day, 'E'), count(*) FROM t GROUP BY 1"))
        .isEqualTo(500);
    assertThat(handedOver("SELECT small, sum(id) FROM t WHERE id * id > 99 GROUP BY 1"))
        .isEqualTo(5);
    assertThat(Plans.explain(sql("SELECT small, sum(id) FROM t GROUP BY 1")))
        .contains("PushedAggregation: [sum(id)]", "PushedGroupBy: [small]");
    assertThat(Plans.explain(sql("SELECT DISTINCT small FROM t")))
        .contains("PushedGroupBy: [small]")
        .doesNotContain("PushedAggregation");

    set("spark.sql.vortex.aggregates.enabled", false);
    assertThat(handedOver("SELECT small, sum(id) FROM t GROUP BY 1")).isEqualTo(50_000);
  }

  @Test
  void theFilesOfATaskShareItsGroups() {
    set("spark.sql.files.minPartitionNum", 1);
    sql("SELECT id, id % 8 AS p, 'k' || id % 3 AS k FROM range(0, 4000, 1, 1)")
        .write()
        .format("vortex")
        .partitionBy("p")
        .save(path("parts"));
    reader().load(path("parts")).createOrReplaceTempView("t");
    sql("SELECT id, int(id % 8) AS p, 'k' || id % 3 AS k FROM range(4000)")
        .createOrReplaceTempView("oracle");
    assertThat(handedOver("SELECT k, sum(id * p) FROM t GROUP BY k")).isEqualTo(3);
    assertThat(handedOver("SELECT p, sum(id) FROM t WHERE p > 1 GROUP BY p")).isEqualTo(6);
  }

  @ParameterizedTest
  @ValueSource(strings = {"America/St_Johns", "America/Sao_Paulo", "Asia/Kathmandu", "UTC"})
  void timestampsAreGroupedInTheSessionsZone(String zone) {
    set("spark.sql.session.timeZone", zone);
    // A year in each of which one of the zones changed its clocks in its own way.
    store(
        """
        SELECT timestamp_seconds(unix_seconds(timestamp(y || '-09-01')) + id * 257) AS at
        FROM range(50000), VALUES (1913), (1985), (2010), (2018) years(y)""");
    for (String key : new String[] {"date(at)", "date(at), hour(at)", "date_trunc('week', at)"}) {
      String query = "SELECT " + key + ", count(*), max(at) FROM t GROUP BY ALL";
      assertThat(handedOver(query)).as(key).isLessThan(200_000);
    }
  }

  @Test
  void aFullTableIsFlushedAndGroupsThatDoNotRepeatPassThrough() {
    set("spark.sql.vortex.memory-budget-bytes", "4m");
    store("SELECT id, id DIV 4 AS run, 's' || id AS name FROM range(200000)");
    String sums = "SELECT count(*), sum(hash(*)) FROM (SELECT %s FROM t GROUP BY 1)";
    assertThat(handedOver(sums.formatted("run, sum(id), max(name)"))).isBetween(50_000L, 50_100L);
    assertThat(handedOver(sums.formatted("name, avg(id), count(run)"))).isEqualTo(200_000);
  }

  @Test
  void overflowsAreSparksOwn() {
    set("spark.sql.files.ignoreCorruptFiles", true);
    store(
        """
        SELECT IF(id = 20000, 2147483647, int(id)) AS n, id % 3 AS zero,
          4000000000000000000L * IF(id < 3, 1, IF(id < 6, -1, 0)) AS huge,
          CAST(repeat('9', 38) AS DECIMAL(38, 0)) AS wide FROM range(40000)""");
    set("spark.sql.ansi.enabled", true);
    // No total depends on these overflows.
    assertThat(handedOver("SELECT sum(IF(zero > 0, n / zero, 0)) > 0 FROM t")).isEqualTo(1);
    assertThat(handedOver("SELECT sum(n + 1) FILTER (WHERE n < 50000) FROM t")).isEqualTo(1);
    assertThat(handedOver("SELECT zero, sum(huge) FROM t GROUP BY 1")).isEqualTo(3);
    assertThat(handedOver("SELECT sum(try_add(n, 1)), max(n) FROM t")).isBetween(2L, 9000L);
    for (String total : new String[] {"sum(n + 1)", "sum(huge)", "sum(wide)", "max(n / zero)"}) {
      assertFails(() -> sql("SELECT " + total + " FROM t").collectAsList(), "ansi.enabled")
          .as(total)
          .isInstanceOf(SparkArithmeticException.class);
    }

    set("spark.sql.ansi.enabled", false);
    assertThat(handedOver("SELECT sum(huge), max(n / zero) FROM t")).isEqualTo(1);
    assertThat(handedOver("SELECT sum(n + 1), min(n * 2) FROM t")).isBetween(2L, 9000L);
    handedOver("SELECT zero, sum(wide), avg(wide) FROM t GROUP BY 1");
  }

  @Test
  void aFunctionOfADictionaryColumnIsEvaluatedOnceForEachValue() {
    store(
        """
        SELECT id, IF(id % 50 = 0, NULL, 'c' || hash(id) % 10) AS country,
          date_add(DATE '2020-01-01', int(id % 400)) AS day FROM range(100000)""");
    UDF1<String, Boolean> isWanted =
        country -> CALLS.incrementAndGet() > 0 && (country == null || country.equals("c3"));
    spark.udf().register("is_wanted", udf(isWanted, DataTypes.BooleanType));
    long wanted = source.where("country IS NULL OR country = 'c3'").count();
    assertThat(handedOver("SELECT id FROM t WHERE is_wanted(country)")).isEqualTo(wanted);

    CALLS.set(0);
    Dataset<Row> query = sql("SELECT id FROM t WHERE is_wanted(country)");
    assertThat(query.collectAsList()).hasSize((int) wanted);
    assertThat(CALLS.get()).isBetween(20, 200);
    assertThat(Plans.explain(query)).contains("EvaluatedFilters: [is_wanted(country)]");

    String both = "upper(country) RLIKE 'C-[12]' AND month(day) = 2";
    assertThat(handedOver("SELECT * FROM t WHERE " + both)).isEqualTo(source.where(both).count());
    assertThat(handedOver("SELECT sum(id) FROM t WHERE " + both)).isEqualTo(1);
    handedOver("SELECT id FROM t WHERE " + both + " ORDER BY id DESC LIMIT 3");
  }

  @Test
  void onlyTheValuesOfRowsThatAreReachedCanFailAFunction() {
    set("spark.sql.ansi.enabled", true);
    set("spark.sql.files.ignoreCorruptFiles", true);
    store("SELECT id, IF(id = 30000, 'bad', string(id % 9)) AS code FROM range(60000)");
    handedOver("SELECT id FROM t WHERE id != 30000 AND int(code) = 4");
    handedOver("SELECT id FROM t WHERE id % 1000 != 0 AND int(code) = 4");
    handedOver("SELECT id FROM t WHERE code RLIKE '^[0-9]$' AND int(code) = 4");
    assertThat(sql("SELECT id FROM t WHERE int(code) = 4 LIMIT 3000").collectAsList())
        .hasSize(3000);
    assertFails(() -> sql("SELECT id FROM t WHERE int(code) = 4").collectAsList(), "'bad'")
        .isInstanceOf(NumberFormatException.class);
  }
}
