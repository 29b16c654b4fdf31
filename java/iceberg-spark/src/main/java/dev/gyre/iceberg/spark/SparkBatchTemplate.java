package dev.gyre.iceberg.spark;

import java.util.List;
import org.apache.iceberg.ScanTask;
import org.apache.iceberg.ScanTaskGroup;
import org.apache.iceberg.spark.SparkReadConf;

/**
 * A graft for {@code SparkBatch}, which reads in batches only for formats that it knows. Vortex
 * takes Parquet's path, and with it Parquet's batch size and on/off switch.
 */
@SuppressWarnings("NullAway.Init") // The fields are SparkBatch's own.
final class SparkBatchTemplate {
  SparkReadConf readConf;
  List<? extends ScanTaskGroup<?>> taskGroups;

  native boolean stock$useParquetBatchReads();

  native boolean stock$supportsParquetBatchReads(ScanTask task);

  /** Only a scan with no Parquet file in it can skip the test of its columns' types. */
  boolean useParquetBatchReads() {
    return stock$useParquetBatchReads()
        || (readConf.parquetVectorizationEnabled()
            && !taskGroups.isEmpty()
            && taskGroups.stream().allMatch(SparkBatchTemplate::readsOnlyVortex));
  }

  boolean supportsParquetBatchReads(ScanTask task) {
    return readsOnlyVortex(task) || stock$supportsParquetBatchReads(task);
  }

  private static boolean readsOnlyVortex(ScanTask task) {
    if (task instanceof ScanTaskGroup<?> group) {
      return group.tasks().stream().allMatch(SparkBatchTemplate::readsOnlyVortex);
    }
    return task.isFileScanTask()
        && !task.isDataTask()
        && task.asFileScanTask().file().format().name().equals("VORTEX");
  }
}
