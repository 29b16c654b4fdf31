package dev.gyre.iceberg.flink.testing;

import dev.gyre.Gyre;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.functions.MapFunction;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.streaming.api.datastream.DataStream;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.runtime.typeutils.InternalTypeInfo;
import org.apache.flink.types.RowKind;
import org.apache.iceberg.DataOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.flink.FlinkSchemaUtil;
import org.apache.iceberg.flink.TableLoader;
import org.apache.iceberg.flink.maintenance.api.RewriteDataFiles;
import org.apache.iceberg.flink.maintenance.api.TableMaintenance;
import org.apache.iceberg.flink.sink.FlinkSink;
import org.apache.iceberg.flink.sink.IcebergSink;
import org.apache.iceberg.flink.source.IcebergSource;
import org.apache.iceberg.hadoop.HadoopTables;

/** DataStream jobs. Those that make rows write tables of (id bigint, part int, note string). */
final class Jobs {
  private static final int PARTS = 4;
  private static final Map<String, String> RESTARTING_ONCE =
      Map.of(
          "execution.checkpointing.interval", "200ms",
          // Or commits that take longer than that would leave a task no time for rows.
          "execution.checkpointing.min-pause", "400ms",
          "restart-strategy.type", "fixed-delay",
          "restart-strategy.fixed-delay.attempts", "1",
          "restart-strategy.fixed-delay.delay", "0s");

  private final Cluster cluster;

  Jobs(Cluster cluster) {
    this.cluster = cluster;
  }

  /**
   * Event n is about the key n % keys. Each seventh deletes it, and the others set its note to n.
   */
  long upsert(String location, long events, long keys) throws Exception {
    StreamExecutionEnvironment env = cluster.environment(RESTARTING_ONCE);
    TypeInformation<RowData> type = typeOf(location);
    DataStream<RowData> changes =
        env.fromSequence(0, events - 1)
            .setParallelism(1)
            .map(n -> row(n % 7 == 0 ? RowKind.DELETE : RowKind.INSERT, n % keys, n), type)
            .setParallelism(1)
            .map(new FailOnce(), type)
            .setParallelism(1);
    FlinkSink.forRowData(changes)
        .tableLoader(TableLoader.fromHadoopTable(location))
        .upsert(true)
        .equalityFieldColumns(List.of("id", "part"))
        .writeParallelism(2)
        .append();
    cluster.await(env.executeAsync());
    return FailOnce.rowsSinceFailure();
  }

  /** Copies the rows from an id on, and is restored in the middle of a file. */
  long copy(String from, String to, long firstId) throws Exception {
    StreamExecutionEnvironment env = cluster.environment(RESTARTING_ONCE).setParallelism(1);
    DataStream<RowData> rows =
        IcebergSource.forRowData()
            .tableLoader(TableLoader.fromHadoopTable(from))
            .filters(List.of(Expressions.greaterThanOrEqual("id", firstId)))
            .buildStream(env)
            .map(new FailOnce(), typeOf(from));
    FlinkSink.forRowData(rows).tableLoader(TableLoader.fromHadoopTable(to)).append();
    cluster.await(env.executeAsync());
    return FailOnce.rowsSinceFailure();
  }

  /** Cancels a job once it has a file open for each partition, and returns the handles it had. */
  long writeUntilCancelled(String location) throws Exception {
    AtomicLong handles = new AtomicLong();
    cluster.runUntil(
        writing(location, n -> row(RowKind.INSERT, n, n)).executeAsync(),
        () -> handles.updateAndGet(unused -> Gyre.liveHandles()) >= PARTS);
    return handles.get();
  }

  /** Fails in the file that Iceberg closes first, so that it never closes the others. */
  boolean writeBadRow(String location) throws Exception {
    MapFunction<Long, RowData> rows =
        n -> n < 100 ? row(RowKind.INSERT, n, n) : GenericRowData.of(null, 1, null);
    cluster.await(writing(location, rows).executeAsync());
    return true;
  }

  boolean compact(String location) throws Exception {
    StreamExecutionEnvironment env = cluster.environment(Map.of()).setParallelism(1);
    TableMaintenance.forTable(env, TableLoader.fromHadoopTable(location))
        .rateLimit(Duration.ofSeconds(1))
        .add(RewriteDataFiles.builder().rewriteAll(true).scheduleOnInterval(Duration.ofMillis(1)))
        .append();
    cluster.runUntil(
        env.executeAsync(),
        () -> load(location).currentSnapshot().operation().equals(DataOperations.REPLACE));
    return true;
  }

  private StreamExecutionEnvironment writing(String location, MapFunction<Long, RowData> rows)
      throws Exception {
    StreamExecutionEnvironment env = cluster.environment(Map.of()).setParallelism(1);
    IcebergSink.forRowData(env.fromSequence(0, Long.MAX_VALUE - 1).map(rows, typeOf(location)))
        .tableLoader(TableLoader.fromHadoopTable(location))
        .append();
    return env;
  }

  private static RowData row(RowKind kind, long id, long note) {
    return GenericRowData.ofKind(kind, id, (int) (id % PARTS), StringData.fromString("n" + note));
  }

  static Table load(String location) {
    return new HadoopTables().load(location);
  }

  static TypeInformation<RowData> typeOf(String location) {
    return InternalTypeInfo.of(FlinkSchemaUtil.convert(load(location).schema()));
  }
}
