package dev.gyre.iceberg.spark;

import static org.apache.spark.sql.functions.broadcast;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.max;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Plans;
import dev.gyre.spark.testing.RandomTable;
import dev.gyre.spark.testing.Rows;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Random queries on random tables with deleted rows must give what they give on Parquet's rows. */
class DifferentialTest {
  private static final int ROWS = 10_000;

  private Dataset<Row> parquet;
  private Dataset<Row> vortex;
  private int takenOver;

  /** Each kind of delete, and adaptive execution on and off. */
  static IntStream seeds() {
    return IntStream.range(0, 3);
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void randomQueriesAgree(int seed) {
    Sql.with(
        Map.of(
            "spark.sql.adaptive.enabled",
            String.valueOf(seed % 2 == 0),
            "spark.sql.datetime.java8API.enabled",
            "true"),
        () -> compare(seed));
  }

  static IntStream moreSeeds() {
    return IntStream.concat(IntStream.range(3, 6), IntStream.range(1000, 1024));
  }

  @ParameterizedTest
  @MethodSource("moreSeeds")
  @Tag("soak")
  void moreRandomQueriesAgree(int seed) {
    randomQueriesAgree(seed);
  }

  private void compare(int seed) {
    RandomTable table = new RandomTable(seed, ROWS, 1, RandomTable.ICEBERG_TYPES);
    Deletes deletes = List.of(Deletes.values()).get(seed % 3);
    // Iceberg's own pruning loses NaNs and negative zeros, in manifests and in Parquet's files.
    Twins twins =
        Twins.create(
            "(" + table.schema.toDDL() + ")",
            deletes.properties("write.metadata.metrics.default=none"));
    Sql.spark().createDataFrame(table.rows, table.schema).createOrReplaceTempView("random");
    twins.run("INSERT INTO $t SELECT /*+ COALESCE(2) */ * FROM random");
    int step = table.pick(List.of(3, 50, 4000));
    deletes.apply(twins, IntStream.iterate(0, id -> id < ROWS, id -> id + step).boxed().toList());
    parquet = Sql.spark().table(twins.parquet()).localCheckpoint();
    vortex = Sql.spark().table(twins.vortex());

    check("all rows", rows -> rows);
    for (int i = 0; i < 4; i++) {
      Column filter = table.filter(2);
      Column shown = col(table.pick(table.leaves).path());
      check(filter.toString(), rows -> rows.where(filter).select(col("id"), shown));
    }

    Column filter = table.filter(1);
    Column key = col(table.pick(table.leaves).path());
    Column order = table.pick(List.of(key.asc(), key.desc(), key.asc_nulls_last()));
    int count = table.pick(List.of(1, 10, 500));
    check(
        filter + " by " + order,
        rows -> rows.where(filter).orderBy(order, col("id")).limit(count).select("id"));

    for (String kind : List.of("inner", "left_semi", "left_anti")) {
      Column joined = col(table.pick(table.leaves).path());
      Dataset<Row> keys = parquet.where("id % 1000 = 1").select(joined.as("wanted")).distinct();
      check(
          kind + " join on " + joined,
          rows -> rows.join(broadcast(keys), joined.equalTo(col("wanted")), kind).select("id"));
    }
    Column bound = parquet.where("id % 1000 = 1").select(max(key)).scalar();
    check(key + " against a subquery", rows -> rows.where(key.geq(bound)).select("id"));
    // The others are those that Spark answers without a scan.
    assertThat(takenOver).isGreaterThanOrEqualTo(7);
  }

  private void check(String description, UnaryOperator<Dataset<Row>> query) {
    Dataset<Row> ours = query.apply(vortex);
    takenOver += Plans.explain(ours).contains("Reader: Gyre") ? 1 : 0;
    Rows.assertSame(description, Rows.sorted(ours), Rows.sorted(query.apply(parquet)));
  }
}
