package dev.gyre.iceberg.spark;

import static dev.gyre.iceberg.spark.Sql.rows;
import static dev.gyre.iceberg.spark.Sql.sql;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Delete files, deletion vectors and row lineage, as Spark reads them. */
class DeletesTest {
  private static final List<String> READERS =
      List.of("$t", "$t WITH ('vectorization-enabled' = 'false')");

  @ParameterizedTest
  @CsvSource({"2, 1 VORTEX", "3, 1 PUFFIN"})
  void positionsHoldUnderFiltersAndAtTheEndsOfSplits(int formatVersion, String deleteFiles) {
    Twins twins =
        Twins.create(
            "(id bigint, noise bigint, l array<bigint>)",
            Twins.rowLevel(formatVersion, "merge-on-read"));
    sql(
        twins.onVortex(
            "ALTER TABLE $t SET TBLPROPERTIES ('write.vortex.split-size-bytes' = 300000, 'read.split.target-size' = 1)"));
    sql(
        twins.onVortex(
            "INSERT INTO $t SELECT id, xxhash64(id), array(id) FROM range(0, 100000, 1, 1)"));
    List<Long> gone = new ArrayList<>(List.of(70_000L));
    for (Row split :
        sql(twins.onVortex("SELECT min(id), max(id) FROM $t GROUP BY input_file_block_start()"))) {
      gone.addAll(List.of(split.getLong(0), split.getLong(1)));
    }
    assertThat(gone).hasSize(9);
    String list = gone.stream().map(String::valueOf).collect(Collectors.joining(", "));
    sql(twins.onVortex("DELETE FROM $t WHERE id IN (" + list + ")"));
    assertThat(twins.fileKinds()).containsExactly("0 VORTEX", deleteFiles);
    assertThat(Sql.isColumnar(twins.onVortex("SELECT * FROM $t"))).isTrue();

    long remaining = LongStream.range(0, 100_000).filter(id -> !gone.contains(id)).sum();
    for (String table : READERS) {
      assertThat(
              rows(
                  twins.onVortex(
                      "SELECT id, _pos, l FROM " + table + " WHERE id BETWEEN 69999 AND 70001")))
          .containsExactly("(69999, 69999, [69999])", "(70001, 70001, [70001])");
      assertThat(rows(twins.onVortex("SELECT count(*), sum(l[0]) FROM " + table)))
          .containsExactly("(99991, " + remaining + ")");
      assertThat(sql(twins.onVortex("SELECT id FROM " + table + " WHERE _deleted")))
          .map(row -> row.getLong(0))
          .containsExactlyInAnyOrderElementsOf(gone);
    }
  }

  @Test
  void equalityDeletesApplyToNestedRowsInBatches() {
    Twins twins = Twins.create("(id bigint, name string, s struct<x: bigint>, m map<int, bigint>)");
    twins.run(
        "INSERT INTO $t SELECT id, 'n' || id % 10, struct(id), map(1, id) FROM range(0, 9000, 1, 1)");
    twins.update(table -> Deletes.byKey(table, null, "name", List.of("n3")));

    assertThat(twins.fileKinds()).containsExactly("0 VORTEX", "2 VORTEX");
    assertThat(Sql.isColumnar(twins.onVortex("SELECT s, m FROM $t"))).isTrue();
    for (String table : READERS) {
      assertThat(twins.same("SELECT s, m FROM " + table + " WHERE id >= 8000")).hasSize(900);
    }
  }

  @ParameterizedTest
  @CsvSource({"int, bigint", "float, double"})
  void aRowStaysDeletedWhenItsKeyIsPromoted(String narrow, String wide) {
    Twins twins =
        Twins.create("(k " + narrow + ", id int)").run("INSERT INTO $t VALUES (1, 1), (2, 2)");
    twins.update(
        table ->
            Deletes.byKey(
                table, null, "k", List.of(narrow.equals("int") ? (Object) 1 : (Object) 1f)));
    assertThat(twins.same("SELECT id FROM $t")).containsExactly("(2)");
    twins.run("ALTER TABLE $t ALTER COLUMN k TYPE " + wide);
    for (String table : READERS) {
      assertThat(twins.same("SELECT id FROM " + table)).containsExactly("(2)");
    }
  }

  @Test
  void equalityDeletesMayHaveNullNestedAndDroppedKeys() {
    Twins twins = Twins.create("(id int, name string, s struct<x: int, y: int>)");
    sql(
        twins.onVortex(
            """
            INSERT INTO $t VALUES (1, NULL, struct(1, 1)), (2, 'b', struct(2, 2)), (3, 'c', NULL),
              (4, 'd', struct(4, 4)), (5, 'e', struct(NULL, 5))"""));
    Deletes.byKey(Sql.load(twins.vortex()), null, "name", Arrays.asList(null, "d"));
    Deletes.byKey(Sql.load(twins.vortex()), null, "s.x", List.of(2));
    String query = twins.onVortex("SELECT id, s.y FROM $t WHERE id > 0");
    assertThat(rows(query)).containsExactly("(3, null)", "(5, 5)");

    sql(twins.onVortex("ALTER TABLE $t DROP COLUMN name"));
    sql(twins.onVortex("ALTER TABLE $t ADD COLUMN name int"));
    assertThat(rows(query + " AND name IS NULL")).containsExactly("(3, null)", "(5, 5)");
  }

  @ParameterizedTest
  @ValueSource(strings = {"copy-on-write", "merge-on-read"})
  void rowsKeepTheirLineageThroughUpdatesAndCompaction(String mode) {
    Twins twins = Twins.create("(id bigint, n int)", Twins.rowLevel(3, mode));
    twins.run(
        "INSERT INTO $t SELECT id, 0 FROM range(0, 6000, 1, 1)",
        "INSERT INTO $t SELECT id, 0 FROM range(6000, 6010, 1, 1)",
        "UPDATE $t SET n = 1 WHERE id IN (5, 5500)");
    String lineage = "SELECT id, _row_id, _last_updated_sequence_number FROM ";
    for (String table : READERS) {
      assertThat(twins.same(lineage + table + " WHERE id IN (5499, 5500, 6003)"))
          .containsExactly("(5499, 5499, 1)", "(5500, 5500, 3)", "(6003, 6003, 2)");
    }
    List<String> before = twins.same(lineage + "$t");
    twins.run(
        "CALL system.rewrite_data_files(table => '$t', options => map('rewrite-all', 'true'))");
    assertThat(twins.same(lineage + "$t")).isEqualTo(before);
    assertThat(twins.same(lineage + "$t WHERE _last_updated_sequence_number = 3")).hasSize(2);
  }
}
