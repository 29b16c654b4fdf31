package dev.gyre.iceberg.spark;

import static dev.gyre.iceberg.spark.Sql.rows;
import static dev.gyre.iceberg.spark.Sql.spark;
import static dev.gyre.iceberg.spark.Sql.sql;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeoutException;
import org.apache.iceberg.Table;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;

/** Procedures, and the ways of reading history. */
class MaintenanceTest {
  private static final String ALL = "options => map('rewrite-all', 'true')";

  @Test
  void deleteFilesAreCompactedAndOldSnapshotsExpire() throws IOException {
    Twins twins =
        Twins.create("(id bigint, p int) PARTITIONED BY (p)", Twins.rowLevel(2, "merge-on-read"));
    twins.run(
        "ALTER TABLE $t SET TBLPROPERTIES ('write.delete.granularity' = 'partition')",
        "INSERT INTO $t SELECT id, id % 2 FROM range(0, 1000, 1, 1)",
        "DELETE FROM $t WHERE id < 10",
        "DELETE FROM $t WHERE id > 989",
        "CALL system.rewrite_position_delete_files(table => '$t', " + ALL + ")");
    assertThat(twins.fileKinds()).containsExactly("0 VORTEX", "1 VORTEX");
    assertThat(twins.same("SELECT record_count FROM $t.delete_files"))
        .containsExactly("(10)", "(10)");
    assertThat(twins.same("SELECT pos, partition FROM $t.position_deletes WHERE pos > 2"))
        .hasSize(14);

    twins.run(
        "CALL system.rewrite_data_files(table => '$t', strategy => 'sort', sort_order => 'id DESC', "
            + ALL
            + ")",
        "CALL system.expire_snapshots(table => '$t', older_than => TIMESTAMP'2999-01-01')");
    assertThat(twins.same("SELECT * FROM $t")).hasSize(980);
    assertThat(twins.storedFiles())
        .map(Path::toString)
        .containsExactlyInAnyOrderElementsOf(
            sql(twins.onVortex("SELECT file_path FROM $t.files")).stream()
                .map(row -> row.getString(0))
                .toList());
  }

  @Test
  void aTableWithDeleteFilesCanBeMoved() throws IOException {
    Twins twins = Twins.create("(id bigint)", Twins.rowLevel(2, "merge-on-read"));
    twins.run("INSERT INTO $t SELECT id FROM range(0, 10, 1, 1)", "DELETE FROM $t WHERE id = 3");
    String source = Sql.load(twins.vortex()).location();
    Path target = Sql.ROOT.resolve("moved");
    String call =
        "CALL system.rewrite_table_path(table => '$t', source_prefix => '%s', target_prefix => '%s')";
    Row result = sql(twins.onVortex(call.formatted(source, target))).get(0);
    for (Row copy :
        spark().read().csv(result.<String>getAs("file_list_location")).collectAsList()) {
      Path to = Path.of(copy.getString(1));
      Files.createDirectories(to.getParent());
      Files.copy(Path.of(copy.getString(0)), to);
    }
    for (Path original : twins.storedFiles()) {
      Files.delete(original);
    }
    assertThat(rows(spark().read().format("iceberg").load(target.toString())))
        .isEqualTo(rows("SELECT * FROM " + twins.parquet()));
  }

  @Test
  void partitionStatisticsStayInParquet() {
    Twins twins = Twins.create("(id bigint, p int) PARTITIONED BY (p)");
    for (int round = 0; round < 2; round++) { // The second is incremental, and reads the first.
      sql(twins.onVortex("INSERT INTO $t SELECT id, id % 2 FROM range(10)"));
      sql(twins.onVortex("CALL system.compute_partition_stats('$t')"));
    }
    Table table = Sql.load(twins.vortex());
    assertThat(table.partitionStatisticsFiles())
        .hasSize(2)
        .allMatch(file -> file.path().endsWith(".parquet"));
    assertThat(table.newPartitionStatisticsScan().scan())
        .map(stats -> stats.dataRecordCount())
        .containsExactly(10L, 10L);
  }

  @Test
  void timeTravelIncrementalChangelogAndStreamingReads()
      throws StreamingQueryException, TimeoutException {
    Twins twins = Twins.create("(id bigint, l array<string>)");
    String insert = "INSERT INTO $t SELECT id, array(string(id)) FROM range(%s, %s, 1, 1)";
    twins.run(insert.formatted(0, 3), "ALTER TABLE $t CREATE TAG first", insert.formatted(3, 5));
    assertThat(twins.same("SELECT * FROM $t VERSION AS OF 'first'")).hasSize(3);

    long first = Sql.load(twins.vortex()).refs().get("first").snapshotId();
    assertThat(rows(spark().read().option("start-snapshot-id", first).table(twins.vortex())))
        .containsExactly("(3, ['3'])", "(4, ['4'])");

    Twins copy = Twins.create("(id bigint, l array<string>)");
    spark()
        .readStream()
        .table(twins.vortex())
        .writeStream()
        .trigger(Trigger.AvailableNow())
        .option("checkpointLocation", Sql.ROOT.resolve("checkpoint").toString())
        .toTable(copy.vortex())
        .awaitTermination();
    assertThat(rows(copy.onVortex("SELECT * FROM $t"))).isEqualTo(twins.same("SELECT * FROM $t"));
    assertThat(copy.fileKinds()).containsExactly("0 VORTEX");

    twins.run("DELETE FROM $t WHERE id = 1");
    assertThat(twins.same("SELECT id, l, _change_type, _change_ordinal FROM $t.changes"))
        .contains("(1, ['1'], 'DELETE', 2)");
  }
}
