package dev.gyre.iceberg.flink.testing;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.flink.FlinkSchemaUtil;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.flink.sink.FlinkSink;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.iceberg.io.CloseableIterable;

/** Rows on the heap, so that a timed write has a source that costs next to nothing. */
final class HeldRows {
  /** Static, because tasks run in this JVM and would otherwise be sent a copy. */
  private static final List<RowData> ROWS = new ArrayList<>();

  private final Cluster cluster;
  private Schema schema;

  HeldRows(Cluster cluster) {
    this.cluster = cluster;
  }

  /** Keeps a table's rows in the binary form in which they would come over the network. */
  int load(String location) throws Exception {
    Table table = Jobs.load(location);
    schema = table.schema();
    RowDataSerializer serializer = new RowDataSerializer(FlinkSchemaUtil.convert(schema));
    ROWS.clear();
    try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      for (FileScanTask task : tasks) {
        try (CloseableIterable<RowData> rows =
            FormatModelRegistry.<RowData, Object>readBuilder(
                    task.file().format(), RowData.class, table.io().newInputFile(task.file()))
                .project(schema)
                .build()) {
          rows.forEach(row -> ROWS.add(serializer.toBinaryRow(row).copy()));
        }
      }
    }
    return ROWS.size();
  }

  /** Makes an empty table for the rows, in place of any other. */
  boolean createTable(String location, String format) {
    HadoopTables tables = new HadoopTables();
    tables.dropTable(location);
    tables.create(
        schema,
        PartitionSpec.unpartitioned(),
        Map.of(TableProperties.DEFAULT_FILE_FORMAT, format),
        location);
    return true;
  }

  /** Returns how many rows the table then has. */
  String write(String location) throws Exception {
    StreamExecutionEnvironment env = cluster.environment(Map.of());
    FlinkSink.forRowData(
            env.fromSequence(0, ROWS.size() - 1)
                .map(n -> ROWS.get(n.intValue()), Jobs.typeOf(location)))
        .tableLoader(TableLoader.fromHadoopTable(location))
        .append();
    cluster.await(env.executeAsync());
    return Jobs.load(location).currentSnapshot().summary().get("total-records");
  }
}
