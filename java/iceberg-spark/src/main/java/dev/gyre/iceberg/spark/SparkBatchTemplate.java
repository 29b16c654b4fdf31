package dev.gyre.iceberg.spark;

import java.util.List;
import org.apache.iceberg.IcebergBuild;
import org.apache.iceberg.ScanTask;
import org.apache.iceberg.ScanTaskGroup;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.spark.SparkReadConf;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/**
 * A graft for {@code SparkBatch}, which reads in batches only for formats that it knows. Vortex
 * takes Parquet's path, and with it Parquet's batch size and on/off switch.
 */
@SuppressWarnings("NullAway.Init") // The fields are SparkBatch's own.
final class SparkBatchTemplate {
  Table table;
  SparkReadConf readConf;
  List<? extends ScanTaskGroup<?>> taskGroups;

  native boolean stock$useParquetBatchReads();

  native boolean stock$supportsParquetBatchReads(ScanTask task);

  /** Only a scan with no Parquet file in it can skip the test of its columns' types. */
  boolean useParquetBatchReads() {
    return stock$useParquetBatchReads()
        || (readConf.parquetVectorizationEnabled()
            && !taskGroups.isEmpty()
            && taskGroups.stream().allMatch(SparkBatchTemplate::readsOnlyVortex)
            && !mayDeleteFromVariants());
  }

  /** Iceberg 1.11 throws when it takes deleted rows out of a batch of variants. */
  private boolean mayDeleteFromVariants() {
    return IcebergBuild.version().startsWith("1.11.")
        && taskGroups.stream().anyMatch(SparkBatchTemplate::hasDeletes)
        && table.schemas().values().stream().anyMatch(SparkBatchTemplate::hasVariant);
  }

  private static boolean hasDeletes(ScanTask task) {
    return task instanceof ScanTaskGroup<?> group
        ? group.tasks().stream().anyMatch(SparkBatchTemplate::hasDeletes)
        : !task.asFileScanTask().deletes().isEmpty();
  }

  private static boolean hasVariant(Schema schema) {
    return TypeUtil.indexById(schema.asStruct()).values().stream()
        .map(Types.NestedField::type)
        .anyMatch(Types.VariantType.class::isInstance);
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
