package dev.gyre.iceberg.flink.testing;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;
import org.apache.flink.util.StringUtils;

/** Runs Flink SQL. A row comes back as the text of each field. */
final class Sql {
  private final Cluster cluster;
  private TableEnvironment batch;
  private TableEnvironment stream;
  private TableResult followed;
  private CloseableIterator<Row> following;

  Sql(Cluster cluster) {
    this.cluster = cluster;
  }

  List<List<String>> run(String statement, boolean streaming) throws Exception {
    TableResult result = environment(streaming).executeSql(statement);
    if (statement.startsWith("INSERT")) {
      cluster.await(result.getJobClient().orElseThrow());
      return List.of();
    }
    return take(result.collect(), Integer.MAX_VALUE);
  }

  /** Starts a query that has no end. */
  boolean follow(String query) throws Exception {
    followed = environment(/* streaming= */ true).executeSql(query);
    following = followed.collect();
    return true;
  }

  List<List<String>> take(int count) {
    return take(following, count);
  }

  private static List<List<String>> take(CloseableIterator<Row> rows, int count) {
    List<List<String>> taken = new ArrayList<>();
    while (taken.size() < count && rows.hasNext()) {
      Row row = rows.next();
      taken.add(
          IntStream.range(0, row.getArity())
              .mapToObj(i -> StringUtils.arrayAwareToString(row.getField(i)))
              .toList());
    }
    return taken;
  }

  boolean stop() throws Exception {
    cluster.cancel(followed.getJobClient().orElseThrow());
    return true;
  }

  private TableEnvironment environment(boolean streaming) throws Exception {
    if (batch == null) {
      batch = create(EnvironmentSettings.inBatchMode());
      stream = create(EnvironmentSettings.inStreamingMode());
    }
    return streaming ? stream : batch;
  }

  private TableEnvironment create(EnvironmentSettings mode) throws Exception {
    return StreamTableEnvironment.create(
        cluster.environment(Map.of("table.local-time-zone", "UTC")), mode);
  }
}
