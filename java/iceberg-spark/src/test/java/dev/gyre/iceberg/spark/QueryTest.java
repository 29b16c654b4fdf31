package dev.gyre.iceberg.spark;

import static dev.gyre.iceberg.spark.Sql.rows;
import static dev.gyre.iceberg.spark.Sql.sql;
import static org.apache.iceberg.expressions.Expressions.equal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.spark.testing.AwkwardText;
import dev.gyre.spark.testing.Plans;
import dev.gyre.testing.NoNativeLeaks;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** Types, filters and plans. The right answer is Parquet's unless a test spells it out. */
class QueryTest {
  private static final String NO_BATCHES = " WITH ('vectorization-enabled' = 'false')";

  @Test
  void pathsOfAVariantAreReadAloneUnderDeletesAndANewName() {
    Twins twins =
        Twins.create("(id bigint, old variant)", Twins.rowLevel(3, "merge-on-read"))
            .run(
                """
                INSERT INTO $t SELECT id, parse_json(IF(id % 9 = 0, '{"n": "7"}',
                  concat('{"n": ', id, ', "user": {"name": "u', id % 3, '"}}'))) FROM range(500)""",
                "ALTER TABLE $t RENAME COLUMN old TO v",
                "ALTER TABLE $t ADD COLUMN added variant",
                "INSERT INTO $t VALUES (500, NULL, parse_json('{}'))",
                "DELETE FROM $t WHERE id % 10 = 1");
    String paths =
        """
        SELECT v:user.name::string, sum(v:n::bigint), count(added:n::int) FROM $t
        WHERE v:n::int > 3 GROUP BY 1""";
    assertThat(twins.same(paths)).hasSize(4);
    assertThat(Plans.explain(Sql.spark().sql(twins.onVortex(paths))))
        .contains("v:struct<$[", "added:struct<$[");
    twins.same("SELECT id, to_json(v) FROM $t");
  }

  @Test
  void everyTypeIsReadInBatchesAndInRows() {
    Twins twins =
        Twins.create(
            """
            (id bigint, b boolean, i int, f float, d double, small decimal(9,2), wide decimal(38,10),
             day date, at timestamp, local timestamp_ntz, s string, few string, bin binary, v variant,
             l array<struct<x: int, y: array<string>>>, m map<string, struct<z: double>>)""",
            Twins.rowLevel(3, "merge-on-read"));
    twins.run(
        """
        INSERT INTO $t SELECT id, n % 2 = 0, tinyint(n % 100), n / 3, -n / 7, n / 100, n * 1e17BD,
          date_add(DATE'1400-01-01', int(n)), timestamp_micros(-n), CAST(timestamp_micros(n) AS timestamp_ntz),
          'é' || n, 'k' || n % 3, binary(string(n)), parse_json('{"a":[' || n || ']}'),
          IF(id % 3 = 0, NULL, array_repeat(named_struct('x', n, 'y', array('a', string(n))), int(id % 4))),
          IF(id % 5 = 0, map(), map('k' || id, IF(id % 2 = 0, NULL, named_struct('z', n))))
        FROM (SELECT id, IF(id % 7 = 0, NULL, id) AS n FROM range(0, 12000, 1, 1))""");

    assertThat(Sql.isColumnar(twins.onVortex("SELECT * FROM $t"))).isTrue();
    assertThat(Sql.isColumnar(twins.onVortex("SELECT * FROM $t" + NO_BATCHES))).isFalse();
    assertThat(twins.same("SELECT * FROM $t")).hasSize(12_000);
    twins.same("SELECT * FROM $t" + NO_BATCHES);
    twins.same("SELECT l.y, m['k1'].z FROM $t WHERE i < 5");
    assertThat(twins.fileKinds()).containsExactly("0 VORTEX");

    // Iceberg wraps the vectors of a batch that has deleted rows.
    twins.run("DELETE FROM $t WHERE id % 10 = 1");
    assertThat(twins.same("SELECT * FROM $t WHERE id < 500")).hasSize(450);
  }

  @Test
  void typesThatSqlCannotDeclare() {
    Twins twins = Twins.create("(id int)", Twins.rowLevel(3, "merge-on-read"));
    twins.update(
        table ->
            table
                .updateSchema()
                .addColumn("u", Types.UUIDType.get())
                .addColumn("fixed", Types.ListType.ofOptional(1, Types.FixedType.ofLength(2)))
                .addColumn("nothing", Types.UnknownType.get())
                .addColumn("shape", Types.GeometryType.crs84())
                .addColumn("place", Types.GeographyType.crs84())
                .commit());
    String point = "X'0101000000000000000000F03F0000000000000040'";
    String high = "'f0000000-0000-4000-8000-000000000001'";
    twins.run(
        "INSERT INTO $t SELECT /*+ COALESCE(1) */ * FROM (SELECT 1, %s, array(X'0102'), NULL, st_setsrid(st_geomfromwkb(%s), 4326), st_geogfromwkb(%s) UNION ALL SELECT 2, '00000000-0000-4000-8000-000000000002', NULL, NULL, NULL, NULL)"
            .formatted(high, point, point));

    twins.same(
        "SELECT id, u, fixed, nothing, st_asbinary(shape), st_srid(shape), st_asbinary(place) FROM $t");
    assertThat(rows(twins.onVortex("SELECT id FROM $t WHERE u = " + high))).containsExactly("(1)");
    assertThat(rows(twins.onVortex("SELECT id FROM $t WHERE u < " + high))).containsExactly("(2)");
    assertThatThrownBy(
            () -> sql(twins.onVortex("INSERT INTO $t (id, fixed) VALUES (3, array(X'01'))")))
        .hasMessageContainingAll("'fixed.element'", "cannot hold 1 bytes", "fixed at 2");

    twins.update(table -> table.updateSpec().addField("u").commit());
    twins.run("INSERT INTO $t (id, u) VALUES (4, " + high + ")", "DELETE FROM $t WHERE id = 2");
    for (String table : List.of("$t", "$t" + NO_BATCHES)) {
      assertThat(twins.same("SELECT id, u, fixed, st_asbinary(shape), _partition.u FROM " + table))
          .hasSize(2);
    }
  }

  /** With no metrics Iceberg prunes no file by its own rules, so each answer is the reader's. */
  @Test
  void filtersGiveSparksAnswersForNullsNaNsAndZeros() {
    String values =
        """
        VALUES (1, 1D, NULL, 100.00), (2, 2D, 1, 100.01), (3, double('NaN'), 2, NULL),
          (4, double('-0.0'), NULL, NULL), (5, 0D, 1, NULL), (6, NULL, 2, NULL) AS t(id, d, b, m)""";
    Twins twins =
        Twins.create(
            "(id int, d double, b int, m decimal(7,2))", "write.metadata.metrics.default=none");
    sql(twins.onVortex("INSERT INTO $t SELECT /*+ COALESCE(1) */ * FROM " + values));
    String query =
        Stream.of(
                "d > 100",
                "d = double('NaN')",
                "NOT (d BETWEEN 0 AND 5)",
                "d = 0.0D",
                "d < 0.0D",
                "d <= double('-0.0')",
                "d >= 0.0D",
                "d != 0.0D",
                "NOT (d <=> 0.0D)",
                "d IN (0.0D, 2D)",
                "NOT (b <=> 1)",
                "b NOT IN (1, NULL)",
                "b IN (1, NULL)",
                "b NOT IN (1)",
                "m = 100",
                "m > 100.005",
                "m < 1e20BD")
            .map(filter -> "SELECT \"" + filter + "\", id, d FROM $t WHERE " + filter)
            .collect(Collectors.joining(" UNION ALL "));
    assertThat(rows(twins.onVortex(query)))
        .isEqualTo(rows(query.replace("$t", values)))
        .isNotEmpty();
  }

  @Test
  void theScanDropsRowsAndManifestsAnswerAggregates() {
    Twins twins = Twins.create("(id bigint, d double, s struct<x: bigint>)");
    twins.run(
        "INSERT INTO $t SELECT id, IF(id % 2 = 0, NULL, -id), struct(id * 2) FROM range(0, 40000, 1, 4)");

    assertThat(Sql.scannedRows(twins.onVortex("SELECT * FROM $t WHERE s.x IN (14, 70000)")))
        .isEqualTo(2);
    String aggregates = "SELECT count(*), count(d), min(id), max(d) FROM $t";
    assertThat(twins.same(aggregates)).containsExactly("(40000, 20000, 0, -1.0)");
    assertThat(sql("EXPLAIN " + twins.onVortex(aggregates)).toString()).contains("LocalTableScan");
    assertThat(list(Sql.load(twins.vortex()).newScan().filter(equal("s.x", 14)))).hasSize(1);
  }

  private static List<FileScanTask> list(TableScan scan) {
    List<FileScanTask> tasks = new ArrayList<>();
    scan.planFiles().forEach(tasks::add);
    return tasks;
  }

  @Test
  void oldFilesFollowTheSchema() {
    Twins twins =
        Twins.create(
            "(id int, data string, f float, m decimal(7,2), s struct<a: int>, l array<struct<p: int, q: int>>)",
            "format-version=3");
    twins.run(
        "INSERT INTO $t VALUES (1, 'old', 0.1F, 1.25, struct(1), array(struct(1, 2))), (2, NULL, NULL, NULL, NULL, NULL)",
        "ALTER TABLE $t RENAME COLUMN data TO payload",
        "ALTER TABLE $t ADD COLUMNS (data string, s.b int)",
        "ALTER TABLE $t ALTER COLUMN id TYPE bigint",
        "ALTER TABLE $t ALTER COLUMN f TYPE double",
        "ALTER TABLE $t ALTER COLUMN m TYPE decimal(30,2)",
        "ALTER TABLE $t ALTER COLUMN l.element.q FIRST");
    twins.update(
        table ->
            table
                .updateSchema()
                .addColumn("unit", Types.StringType.get(), Expressions.lit("kg"))
                .commit());
    twins.run("INSERT INTO $t (id, data, unit) VALUES (6000000000, 'old', 'g')");

    twins.same("SELECT * FROM $t");
    assertThat(twins.same("SELECT id FROM $t WHERE data = 'old'")).containsExactly("(6000000000)");
    assertThat(twins.same("SELECT id FROM $t WHERE payload = 'old'")).containsExactly("(1)");
    assertThat(twins.same("SELECT id FROM $t WHERE id < 5000000000")).hasSize(2);
    assertThat(rows(twins.onVortex("SELECT id FROM $t WHERE unit = 'kg'"))).hasSize(2);
    sql(twins.onVortex("ALTER TABLE $t DROP COLUMN s.a"));
    assertThat(rows(twins.onVortex("SELECT s FROM $t WHERE id < 3")))
        .containsExactly("((null))", "(null)");
  }

  @Test
  void partitionValuesAndMetadataColumns() {
    Twins twins = Twins.create("(id int, p string, m decimal(20,2)) PARTITIONED BY (p, m)");
    twins.run(
        "INSERT INTO $t VALUES (1, 'a b', 1), (2, 'a+b', 1), (3, 'a%20b', 1), (4, 'a/b', 1), (5, '', 1), (6, NULL, NULL)",
        "ALTER TABLE $t ADD PARTITION FIELD bucket(4, id)", "INSERT INTO $t VALUES (7, 'a b', 2)");
    assertThat(
            twins.same(
                "SELECT *, _spec_id, _partition, _pos, _deleted, regexp_extract(_file, '/data/(.*)/', 1) FROM $t"))
        .hasSize(7);
  }

  @Test
  void textStaysText() {
    Dataset<Row> expected = AwkwardText.table(Sql.spark());
    expected.createOrReplaceTempView("awkward");
    String table = Sql.newName("hadoop");
    sql(
        "CREATE TABLE %s USING iceberg TBLPROPERTIES ('write.format.default' = 'vortex') AS SELECT * FROM awkward"
            .formatted(table));
    Dataset<Row> read = Sql.spark().table(table);
    assertThat(read.columns()).isEqualTo(expected.columns());
    assertThat(rows(read)).isEqualTo(rows(expected));
    assertThat(rows(AwkwardText.searches(read))).isEqualTo(rows(AwkwardText.searches(expected)));
  }

  @Test
  void tinySplitsGiveEachRowOnce() {
    Twins twins = Twins.create("(id bigint, noise bigint)", "read.split.open-file-cost=1");
    sql(twins.onVortex("INSERT INTO $t SELECT id, xxhash64(id) FROM range(0, 10000, 1, 1)"));
    for (int size : new int[] {1024, 30_000}) {
      String query =
          "SELECT count(*), count(DISTINCT id), max(id - _pos) FROM $t WITH ('split-size' = %s)";
      assertThat(rows(twins.onVortex(query.formatted(size)))).containsExactly("(10000, 10000, 0)");
    }
  }

  @Test
  void aFileIsCutNoFinerThanTheCoresNeed() {
    // At this cost Iceberg makes a task of each split.
    Twins twins =
        Twins.create(
            "(id bigint, noise bigint)",
            "write.vortex.split-size-bytes=1000",
            "read.split.open-file-cost=200000000");
    sql(twins.onVortex("INSERT INTO $t SELECT id, xxhash64(id) FROM range(0, 300000, 1, 1)"));
    String offsets = "SELECT size(split_offsets), file_size_in_bytes FROM $t.files";
    int stored = sql(twins.onVortex(offsets)).get(0).getInt(0);
    assertThat(stored).isGreaterThan(2);
    Map.of("", 2, "WITH ('split-size' = 1000)", stored)
        .forEach(
            (option, splits) -> {
              Dataset<Row> read =
                  Sql.spark().sql(twins.onVortex("SELECT count(*), sum(id) FROM $t " + option));
              assertThat(rows(read)).containsExactly("(300000, 44999850000)");
              assertThat(Plans.metric(read, "numSplits")).isEqualTo((long) splits);
            });
  }

  @Test
  void aMixedTableIsColumnarWhereParquetWouldBe() {
    Twins twins = Twins.create("(id bigint, l array<bigint>)");
    String insert = "INSERT INTO $t SELECT id, array(id) FROM range(100)";
    twins.run(
        insert, "ALTER TABLE $t SET TBLPROPERTIES ('write.format.default' = 'parquet')", insert);

    assertThat(twins.fileKinds()).containsExactly("0 PARQUET", "0 VORTEX");
    assertThat(twins.same("SELECT * FROM $t")).hasSize(200);
    assertThat(twins.same("SELECT id FROM $t WHERE id > 97")).hasSize(4);
    assertThat(Sql.isColumnar(twins.onVortex("SELECT id FROM $t"))).isTrue();
    assertThat(Sql.isColumnar(twins.onVortex("SELECT l FROM $t"))).isFalse();
    assertThat(Sql.isColumnar("SELECT l FROM " + twins.parquet())).isFalse();
  }

  @Test
  void scansThatStopEarlyLeaveNothingAllocated() throws InterruptedException {
    Twins twins = Twins.create("(id bigint)", "format-version=3");
    sql(twins.onVortex("INSERT INTO $t SELECT id FROM range(0, 50000, 1, 2)"));
    for (String table : List.of("$t", "$t" + NO_BATCHES)) {
      assertThat(sql(twins.onVortex("SELECT id, _row_id FROM " + table + " LIMIT 1"))).hasSize(1);
    }
    NoNativeLeaks.check();
  }
}
