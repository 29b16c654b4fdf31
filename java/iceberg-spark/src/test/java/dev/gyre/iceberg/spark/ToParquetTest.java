package dev.gyre.iceberg.spark;

import static dev.gyre.iceberg.spark.Sql.rows;
import static dev.gyre.iceberg.spark.Sql.sql;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The way back. The integration tests also read its result with PyIceberg. */
class ToParquetTest {
  private static final String FILL = "INSERT INTO $t SELECT id, id % 2 FROM range(0, 10, 1, 1)";
  private static final String CALL = "SELECT * FROM vortex_to_parquet('$t')";
  private static final String VORTEX_ENTRIES =
      "SELECT status FROM $t.entries WHERE data_file.file_format = 'VORTEX'";

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          hadoop | 1 | ALTER TABLE $t ADD PARTITION FIELD p; $fill; ALTER TABLE $t DROP PARTITION FIELD p
          rest   | 2 | DELETE FROM $t WHERE id = 3
          hadoop | 2 | ALTER TABLE $t SET TBLPROPERTIES ('commit.manifest.min-count-to-merge' = 2, 'write.format.default' = 'parquet', 'write.delete.format.default' = 'vortex'); $fill; DELETE FROM $t WHERE id = 3
          jdbc   | 3 | ALTER TABLE $t ADD PARTITION FIELD p; $fill; DELETE FROM $t WHERE id = 3
          hadoop | 2 | DELETE FROM $t WHERE id = 3; TRUNCATE TABLE $t
          """)
  void noEntryNamesVortexAndTheRowsAreTheSame(String catalog, int version, String history) {
    String mode = version == 1 ? "copy-on-write" : "merge-on-read";
    Twins twins = Twins.createIn(catalog, "(id bigint, p int)", Twins.rowLevel(version, mode));
    twins.run(FILL).run(history.replace("$fill", FILL).split("; ", -1));
    assertThat(rows(twins.onVortex(VORTEX_ENTRIES))).isNotEmpty();

    long checked = sql(twins.onVortex(CALL)).get(0).getLong(0);
    assertThat(checked).isEqualTo(Sql.load(twins.vortex()).currentSnapshot().snapshotId());
    assertThat(rows(twins.onVortex(VORTEX_ENTRIES))).isEmpty();
    twins.same("SELECT * FROM $t");
    assertThat(Sql.load(twins.vortex()).properties().values()).doesNotContain("vortex");
    assertThat(sql(twins.onVortex(CALL)).get(0).getLong(0)).as("again").isEqualTo(checked);
  }

  @Test
  void entriesOfDeletedFilesGoWithoutARewrite() {
    Twins twins = Twins.create("(id bigint, p int)");
    for (String statement :
        List.of(
            FILL,
            "ALTER TABLE $t SET TBLPROPERTIES ('write.format.default' = 'parquet')",
            "DELETE FROM $t WHERE id = 3")) {
      sql(twins.onVortex(statement));
    }
    String files = twins.onVortex("SELECT file_path FROM $t.files");
    List<String> before = rows(files);
    sql("EXPLAIN " + twins.onVortex(CALL));
    assertThat(rows(twins.onVortex(VORTEX_ENTRIES))).containsExactly("(2)");
    sql(twins.onVortex(CALL));
    assertThat(rows(twins.onVortex(VORTEX_ENTRIES))).isEmpty();
    assertThat(rows(files)).hasSize(1).isEqualTo(before);
  }

  @Test
  void aNewTableHasNothingToCheckAndABadNameIsRefused() {
    assertThat(rows(Twins.create("(id bigint)").onVortex(CALL))).containsExactly("(null)");
    assertThatThrownBy(() -> sql(CALL.replace("$t", "hadoop.db.missing")))
        .hasMessageContaining("hadoop.db.missing");
    assertThatThrownBy(() -> sql("SELECT * FROM vortex_to_parquet(1)"))
        .hasMessageContaining("takes one string");
  }
}
