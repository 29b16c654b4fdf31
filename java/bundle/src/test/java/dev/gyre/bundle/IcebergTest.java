package dev.gyre.bundle;

import static dev.gyre.bundle.Session.assertRows;
import static dev.gyre.bundle.Session.scanMetric;
import static dev.gyre.bundle.Session.sql;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The hook and the models, on the line's own Iceberg runtime. */
class IcebergTest {
  @ParameterizedTest
  @CsvSource({"2, VORTEX", "3, PUFFIN"})
  void rowsAreWrittenFilteredDeletedAndUpdated(int formatVersion, String deleteFormat) {
    String table = "lake.db.v" + formatVersion;
    sql(
        """
        CREATE TABLE %s USING iceberg PARTITIONED BY (p)
        TBLPROPERTIES ('write.format.default' = 'vortex', 'format-version' = %s,
          'write.delete.mode' = 'merge-on-read')
        AS SELECT id, id DIV 10000 AS p, array(named_struct('s', string(id))) AS l,
          array(float(id)) AS v FROM range(20000)"""
            .formatted(table, formatVersion));
    SparkPlan point = assertRows("SELECT l FROM " + table + " WHERE id = 9000", "([('9000')])");
    assertThat(scanMetric(point, "numOutputRows")).isEqualTo(1);

    sql("DELETE FROM " + table + " WHERE id IN (0, 9000, 19999)");
    assertRows(
        "SELECT DISTINCT content, file_format FROM " + table + ".files",
        "(0, 'VORTEX')",
        "(1, '" + deleteFormat + "')");
    SparkPlan around =
        assertRows(
            "SELECT id, _pos, l FROM " + table + " WHERE id BETWEEN 8999 AND 9001",
            "(8999, 8999, [('8999')])",
            "(9001, 9001, [('9001')])");
    assertThat(around.toString()).contains("ColumnarToRow", "Reader: Gyre");
    for (String narrowed :
        List.of(
            "JOIN range(8998, 9001, 2) few(k) ON id = k - 1 AND k > 8998",
            "WHERE id = (SELECT max(id) FROM range(9000))",
            "WHERE l[0].s IS NOT NULL AND id < 9001 AND id > 8998",
            "WHERE id <= 9000 ORDER BY id DESC LIMIT 1")) {
      SparkPlan plan = assertRows("SELECT id FROM " + table + " " + narrowed, "(8999)");
      assertThat(scanMetric(plan, "numOutputRows")).as(narrowed).isEqualTo(1);
    }

    String nearest = " WHERE id != 9001 ORDER BY vector_l2_distance(v, array(9000F)) LIMIT 1";
    SparkPlan search = assertRows("SELECT id FROM " + table + nearest, "(8999)");
    assertThat(scanMetric(search, "numOutputRows")).as("one from each file").isEqualTo(2);

    String grouped = "SELECT p, sum(id * 0.5), avg(id), count_if(id > 9) FROM " + table;
    SparkPlan groups =
        assertRows(grouped + " WHERE id < 13 AND id % 100 < 50 GROUP BY p", "(0, 39.0, 6.5, 3)");
    assertThat(scanMetric(groups, "numOutputRows")).isEqualTo(1);

    // Copy-on-write, which must keep the file's other rows and leave out the deleted ones.
    sql("UPDATE " + table + " SET l = NULL WHERE id = 5");
    String totals = "SELECT count(*), count(l), sum(id) FROM " + table;
    assertRows(totals, "(19997, 19996, 199961001)");

    sql("SELECT * FROM vortex_to_parquet('" + table + "')");
    assertRows("SELECT DISTINCT data_file.file_format FROM " + table + ".entries", "('PARQUET')");
    assertRows(totals, "(19997, 19996, 199961001)");
  }
}
