package dev.gyre.spark;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Plans;
import dev.gyre.spark.testing.Rows;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Keys that one side of a join shares with the other must never change an answer. */
class SharedKeysTest extends SparkTest {
  private static final List<String> KEYS = List.of("id", "near", "far", "name");
  private static final List<String> JOINS =
      List.of("", "", "", "", "", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI");

  private static final List<String> FORMATS = List.of("vortex", "parquet");
  private static final int TABLES = 3;

  @TempDir static Path stored;

  private Random random;

  @BeforeAll
  static void store() {
    for (int table = 0; table < TABLES; table++) {
      String query =
          """
          SELECT id, IF(id %% 11 = 0, NULL, int(id DIV 2)) AS near,
            IF(id %% 13 = 0, NULL, pmod(hash(id, %d), 3000)) AS far, string(id * 3 DIV 2) AS name,
            pmod(hash(id, 'tag', %<d), 20) AS tag, sha(string(id)) AS padding
          FROM range(0, %d, 1, 1)""";
      Dataset<Row> rows = newSession().sql(query.formatted(table, 1500 << table));
      for (String format : FORMATS) {
        rows.write().format(format).save(stored.resolve(format + "_" + table).toString());
      }
    }
  }

  /** Makes the views {@code vortex_0} to 2, and their twins {@code parquet_0} to 2. */
  @BeforeEach
  void open() {
    set("spark.sql.vortex.shared-keys.min-rows", 0);
    set("spark.sql.autoBroadcastJoinThreshold", -1);
    for (int table = 0; table < TABLES; table++) {
      for (String format : FORMATS) {
        String name = format + "_" + table;
        spark
            .read()
            .format(format)
            .load(stored.resolve(name).toString())
            .createOrReplaceTempView(name);
      }
    }
  }

  private Dataset<Row> checked(String query) {
    Dataset<Row> ours = sql(query.replace("#", "vortex_"));
    Rows.assertSame(query, Rows.sorted(ours), Rows.sorted(sql(query.replace("#", "parquet_"))));
    return ours;
  }

  @Test
  void keysTravelAlongAChainAndOnlyIfTheyAreFew() {
    String chain =
        "SELECT c.id, b.id FROM #2 c JOIN #1 b ON c.near = b.id JOIN #0 a ON b.near = a.id WHERE ";
    Dataset<Row> few = checked(chain + "a.tag = 3");
    assertThat(Plans.explain(few)).contains("SharedKeys: [near IN keys of id]");
    assertThat(Plans.metric(few, "numOutputRows")).isLessThan(10_500 / 10);

    Dataset<Row> most = checked("SELECT c.id FROM #2 c JOIN #1 b USING (id) WHERE b.tag != 3");
    assertThat(Plans.metric(most, "numOutputRows")).isEqualTo(6000 + most.count());
    set("spark.sql.vortex.shared-keys.min-rows", 100_000);
    assertThat(Plans.explain(checked(chain + "a.tag = 3"))).doesNotContain("SharedKeys");
  }

  @Test
  void aNullOnTheRightOfNotInIsKept() {
    assertThat(
            checked("SELECT id FROM #0 WHERE tag = 1 AND id NOT IN (SELECT far FROM #2)").count())
        .isZero();
  }

  @Test
  void scansThatShareAnExchangeKeepTheirOwnKeys() {
    checked(
        """
        WITH totals AS (SELECT near, sum(id) AS total FROM #2 GROUP BY near)
        SELECT total FROM totals JOIN #0 a ON totals.near = a.id WHERE a.tag = 1 UNION ALL
        SELECT total FROM totals JOIN #0 a ON totals.near = a.id WHERE a.tag = 2""");
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void randomJoinsAgree(int seed) {
    compareRandomJoins(seed, 8);
  }

  @ParameterizedTest
  @ValueSource(ints = {1000, 1001, 1002, 1003})
  @Tag("soak")
  void moreRandomJoinsAgree(int seed) {
    compareRandomJoins(seed, 60);
  }

  private void compareRandomJoins(int seed, int queries) {
    random = new Random(seed);
    set("spark.sql.adaptive.enabled", seed % 2 == 0);
    int shared = 0;
    for (int i = 0; i < queries; i++) {
      String query = "SELECT count(*), sum(hash(*)) FROM " + join(2 + random.nextInt(3));
      shared += Plans.explain(checked(query)).contains("SharedKeys") ? 1 : 0;
    }
    assertThat(shared).isGreaterThan(queries / 4);
  }

  /** A subquery over this many tables, which has a column for each of {@link #KEYS}. */
  private String join(int tables) {
    if (tables == 1) {
      String filter =
          pick(
              List.of(
                  "true", "tag < 3", "tag = 7", "tag IN (1, 9)", "id < 400", "name RLIKE '1.$'"));
      String rows = "(SELECT * FROM #%d WHERE %s)".formatted(random.nextInt(TABLES), filter);
      return pick(List.of(
              "%s",
              "%s", "(SELECT near, max(id) id, min(far) far, min(name) name FROM %s GROUP BY 1)"))
          .formatted(rows);
    }
    int onLeft = 1 + random.nextInt(tables - 1);
    String kind = pick(JOINS);
    List<String> columns = new ArrayList<>();
    for (String key : KEYS) {
      columns.add((kind.startsWith("LEFT ") || random.nextBoolean() ? "l." : "r.") + key);
    }
    String leftKey = pick(KEYS);
    String rightKey = leftKey.equals("name") ? "name" : pick(KEYS.subList(0, 3));
    return "(SELECT %s %s FROM %s l %s JOIN %s r ON l.%s = r.%s)"
        .formatted(
            pick(List.of("", "", "/*+ BROADCAST(r) */", "/*+ SHUFFLE_HASH(l) */")),
            String.join(", ", columns),
            join(onLeft),
            kind,
            join(tables - onLeft),
            leftKey,
            rightKey);
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
