package dev.gyre.iceberg.spark;

import static dev.gyre.iceberg.spark.Sql.sql;
import static dev.gyre.spark.testing.Plans.explain;
import static dev.gyre.spark.testing.Plans.metric;
import static dev.gyre.spark.testing.Plans.nodes;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.spark.testing.Rows;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.exchange.ReusedExchangeExec;
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Plans and counters show that each pushdown happens on Iceberg, whatever has been deleted. */
class PushdownTest {
  private static final int ROWS = 100_000;
  private static final String ADAPTIVE = "spark.sql.adaptive.enabled";

  /** Without deletes, and then with each kind. Those lack the rows 0, 77776 and 99999. */
  private static List<Named<String>> tables;

  private static String names;
  private static String days;

  @BeforeAll
  static void writeTables() {
    tables =
        Stream.concat(
                Stream.of(Named.of("no deletes", big(Deletes.VECTORS).vortex())),
                Stream.of(Deletes.values())
                    .map(
                        kind -> {
                          Twins twins = big(kind);
                          kind.apply(twins, List.of(0L, 77_776L, 99_999L));
                          return Named.of(kind.name(), twins.vortex());
                        }))
            .toList();
    names = filled("(k int, name string)", "SELECT id, 'name ' || id FROM range(0, 10, 1, 1)");
    days =
        filled(
            "(id bigint, day int) PARTITIONED BY (day)",
            "SELECT id, id % 20 FROM range(0, 200, 1, 1)");
  }

  private static Twins big(Deletes kind) {
    Twins twins =
        Twins.create(
            "(id bigint, other bigint, text string, s struct<small: bigint, large: string>)",
            kind.properties());
    sql(
        twins.onVortex(
            """
            INSERT INTO $t SELECT id, IF(id IN (77776, 77777), id, -1), 'row ' || id,
              struct(id % 7, md5(string(id))) FROM range(0, 100000, 1, 1)"""));
    return twins;
  }

  private static String filled(String definition, String rows) {
    String table = Twins.create(definition).vortex();
    sql("INSERT INTO " + table + " " + rows);
    return table;
  }

  static List<Named<String>> tables() {
    return tables;
  }

  private static boolean isWhole(String table) {
    return table.equals(tables.get(0).getPayload());
  }

  private static Dataset<Row> run(String query, String... expected) {
    Dataset<Row> result = Sql.spark().sql(query);
    assertThat(Rows.inOrder(result)).as(query).containsExactlyInAnyOrder(expected);
    return result;
  }

  @ParameterizedTest
  @MethodSource("tables")
  void filtersLeaveThePlan(String table) {
    String[] expected =
        Stream.of(77_776, 77_777)
            .skip(isWhole(table) ? 0 : 1)
            .map(id -> "('row %s', %s)".formatted(id, id))
            .toArray(String[]::new);
    for (String filter :
        List.of(
            "id IN (77776, 77777)",
            "id = other",
            "text LIKE 'r_w%7777_' AND id BETWEEN 77776 AND 77777",
            "contains(text, '77777') OR endswith(text, ' 77776')",
            "_pos BETWEEN 77776 AND 77777 AND s.small IN (0, 6)")) {
      Dataset<Row> query = run("SELECT text, _pos FROM " + table + " WHERE " + filter, expected);
      assertThat(nodes(query, FilterExec.class)).as(filter).isEmpty();
      assertThat(metric(query, "numOutputRows")).as(filter).isEqualTo(expected.length);
      assertThat(explain(query))
          .contains("Reader: Gyre", "ReadSchema: struct<text:string,_pos:bigint>")
          .containsPattern("PushedFilters: \\[[^\\]]");
    }
  }

  @ParameterizedTest
  @MethodSource("tables")
  void aLookUpCostsAboutTheSameWithDeletes(String table) {
    String lookUp = "SELECT text, length(s.large) FROM %s WHERE id = 77777";
    Dataset<Row> whole = run(lookUp.formatted(tables.get(0).getPayload()), "('row 77777', 32)");
    Dataset<Row> query = run(lookUp.formatted(table), "('row 77777', 32)");
    assertThat(metric(query, "numOutputRows")).isEqualTo(1);
    assertThat(metric(query, "bytesRead")).isLessThan(metric(whole, "bytesRead") * 11 / 10);
    assertThat(metric(query, "rowsDecoded")).isLessThan(ROWS / 5);
    assertThat(List.of("bytesRead", "requests", "zonesPruned", "peakNativeMemory", "numSplits"))
        .allMatch(name -> metric(query, name) > 0);
  }

  @ParameterizedTest
  @MethodSource("tables")
  void nestedFieldsArePruned(String table) {
    String sum = "SELECT sum(hash(s.%s)) FROM " + table + " WHERE s.small < 3";
    Dataset<Row> narrow = Sql.spark().sql(sum.formatted("small"));
    Dataset<Row> wide = Sql.spark().sql(sum.formatted("large"));
    List.of(narrow, wide).forEach(Dataset::collectAsList);
    assertThat(metric(narrow, "bytesRead")).isLessThan(metric(wide, "bytesRead") / 10);
  }

  @ParameterizedTest
  @MethodSource("tables")
  void limitsAndTopNStopEarly(String table) {
    int gone = isWhole(table) ? 0 : 1;
    Dataset<Row> first =
        run(
            "SELECT id FROM " + table + " WHERE text LIKE '%w%' LIMIT 2",
            "(" + gone + ")",
            "(" + (gone + 1) + ")");
    assertThat(explain(first)).contains("PushedLimit: 2");
    assertThat(metric(first, "numOutputRows")).isEqualTo(2);

    Dataset<Row> last =
        run(
            "SELECT text, id AS n FROM " + table + " ORDER BY n DESC LIMIT 1",
            "('row %s', %s)".formatted(99_999 - gone, 99_999 - gone));
    assertThat(explain(last)).contains("PushedTopN: id DESC");
    assertThat(metric(last, "numOutputRows")).isEqualTo(1);
    assertThat(metric(last, "rowsDecoded")).isLessThan(ROWS / 2);
  }

  @ParameterizedTest
  @MethodSource("tables")
  void joinKeysAndScalarSubqueriesFilterDataColumns(String table) {
    String[] expected = isWhole(table) ? new String[] {"(0)", "(3)"} : new String[] {"(3)"};
    String wanted = "name IN ('name 0', 'name 3')";
    for (String adaptive : List.of("true", "false")) {
      Sql.with(
          Map.of(ADAPTIVE, adaptive),
          () -> {
            for (String from :
                List.of(
                    "%s JOIN %s ON id = k WHERE " + wanted,
                    "%s WHERE text IN (SELECT replace(name, 'name', 'row') FROM %s WHERE "
                        + wanted
                        + ")",
                    "%s WHERE id = (SELECT sum(k) DIV 15 FROM %s) OR id = 0")) {
              Dataset<Row> query = run("SELECT id FROM " + from.formatted(table, names), expected);
              assertThat(metric(query, table, "numOutputRows")).as(from).isEqualTo(expected.length);
            }
          });
    }
  }

  /** Once their subqueries have run, these have a null among the operands of AND or OR. */
  @ParameterizedTest
  @CsvSource({
    "id < (SELECT max(id) * 10000000000 FROM range(3)), 8",
    "id = (SELECT max(id) * 10000000000 FROM range(3)), 0",
    "id = 5 OR (SELECT max(id) > 0 FROM range(3) WHERE id > 7), 1"
  })
  void anySubqueryFiltersATransformedPartition(String condition, int rows) {
    Twins twins =
        Twins.create("(id int) PARTITIONED BY (truncate(4, id))")
            .run("INSERT INTO $t SELECT id FROM range(8)");
    assertThat(twins.same("SELECT id FROM $t WHERE " + condition)).hasSize(rows);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "true  | %s WHERE day = (SELECT sum(k) - 42 FROM %s)",
        "false | %s WHERE day + 1 = (SELECT sum(k) - 41 FROM %s)",
        "true  | %s JOIN %s ON day = k WHERE name = 'name 3'",
        "false | %s JOIN %s ON day = bigint(k) WHERE name = 'name 3'",
        "true  | %s JOIN %s ON day + 1 = k WHERE name = 'name 4'"
      })
  void valuesKnownOnlyAtRunTimePrunePartitions(String adaptive, String from) {
    Sql.with(
        Map.of(ADAPTIVE, adaptive),
        () -> {
          Dataset<Row> query = run("SELECT sum(id) FROM " + from.formatted(days, names), "(930)");
          assertThat(metric(query, days, "numSplits")).isEqualTo(1);
        });
  }

  @Test
  void joinKeysPruneBuckets() {
    String table =
        filled("(id int) PARTITIONED BY (bucket(8, id))", "SELECT id FROM range(0, 200, 1, 1)");
    Dataset<Row> query =
        run(
            "SELECT id FROM %s JOIN %s ON id = bigint(k) WHERE name = 'name 3'"
                .formatted(table, names),
            "(3)");
    assertThat(metric(query, table, "numSplits")).isEqualTo(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void storagePartitionedJoinsNeedNoShuffle(String adaptive) {
    Sql.with(
        Map.of(
            ADAPTIVE,
            adaptive,
            "spark.sql.autoBroadcastJoinThreshold",
            "-1",
            "spark.sql.iceberg.planning.preserve-data-grouping",
            "true"),
        () -> {
          Dataset<Row> query =
              run(
                  """
                  SELECT a.id, b.id FROM %s a JOIN %s b USING (day)
                  WHERE a.id < 2 AND b.id < 30 AND a.day = (SELECT sum(k) - 44 FROM %s)"""
                      .formatted(days, days, names),
                  "(1, 1)",
                  "(1, 21)");
          assertThat(nodes(query, ShuffleExchangeExec.class)).isEmpty();
          assertThat(explain(query)).contains("Reader: Gyre");
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "false"})
  void onlyEqualScansShareAnExchange(String adaptive) {
    String half = "SELECT /*+ REPARTITION(2) */ k FROM " + names + " WHERE name LIKE '%%e %s%%'";
    Sql.with(
        Map.of(ADAPTIVE, adaptive),
        () -> {
          String both = half + " UNION ALL " + half;
          Dataset<Row> different = run(both.formatted(1, 2), "(1)", "(2)");
          assertThat(nodes(different, ReusedExchangeExec.class)).isEmpty();
          Dataset<Row> same = run(both.formatted(1, 1), "(1)", "(1)");
          assertThat(nodes(same, ReusedExchangeExec.class)).hasSize(1);
        });
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void rowLevelCommandsFindTheirRowsWithTheFilterAndKeepTheOthers(String mode) {
    Twins twins = Twins.create("(id bigint, text string)", Twins.rowLevel(2, mode));
    twins.run("INSERT INTO $t SELECT id, 'row ' || id FROM range(0, 1000, 1, 2)");
    for (String command :
        List.of(
            "DELETE FROM $t WHERE text LIKE '%77%'",
            "UPDATE $t SET text = 'new' WHERE text LIKE '%88%'",
            """
            MERGE INTO $t t USING (SELECT * FROM range(90, 110)) n
            ON t.id = n.id AND t.text LIKE '%9%' WHEN MATCHED THEN DELETE""")) {
      assertThat(sql("EXPLAIN FORMATTED " + twins.onVortex(command)).toString())
          .containsPattern("PushedFilters: .*Contains\\(text");
      twins.run(command).same("SELECT * FROM $t");
    }
    assertThat(twins.same("SELECT * FROM $t")).hasSize(1000 - 19 - 11);
  }

  @Test
  void explainSaysWhyIcebergReads() {
    Twins twins = Twins.create("(id int)").run("INSERT INTO $t VALUES (1)");
    String query = twins.onVortex("SELECT id FROM $t");
    assertThat(explain(run(query + " WHERE NOT _deleted", "(1)")))
        .contains("not Gyre, because the query asks for _deleted");
    assertThat(explain(run("SELECT id FROM " + twins.parquet(), "(1)"))).doesNotContain("Gyre");
    Sql.with(
        Map.of("spark.sql.vortex.planning.enabled", "false"),
        () -> assertThat(explain(run(query, "(1)"))).doesNotContain("Gyre"));

    twins.run(
        "ALTER TABLE $t SET TBLPROPERTIES ('write.format.default' = 'parquet')",
        "INSERT INTO $t VALUES (2)");
    assertThat(explain(run(query, "(1)", "(2)")))
        .contains("not Gyre, because some of the files are not Vortex");
    assertThat(explain(run(query + " WHERE id = 1", "(1)"))).contains("Reader: Gyre");
  }
}
