package dev.gyre.iceberg.internal.hook;

import org.apache.iceberg.BaseFileScanTask;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.ResidualEvaluator;
import org.apache.iceberg.io.CloseableIterable;

/**
 * A {@link Graft} for {@code RESTTableScan}, which disregards {@code ignoreResiduals()}.
 * Copy-on-write and compaction rely on it: a reader that got a residual would drop rows that they
 * have to carry over into the new file.
 */
final class RestScanTemplate {
  native boolean shouldIgnoreResiduals();

  native CloseableIterable<FileScanTask> stock$planFiles();

  public CloseableIterable<FileScanTask> planFiles() {
    CloseableIterable<FileScanTask> tasks = stock$planFiles();
    return shouldIgnoreResiduals()
        ? CloseableIterable.transform(tasks, RestScanTemplate::withoutVortexResidual)
        : tasks;
  }

  private static FileScanTask withoutVortexResidual(FileScanTask task) {
    if (!task.file().format().name().equals("VORTEX")) {
      return task;
    }
    return new BaseFileScanTask(
        task.file(),
        task.deletes().toArray(new DeleteFile[0]),
        SchemaParser.toJson(task.schema()),
        PartitionSpecParser.toJson(task.spec()),
        ResidualEvaluator.unpartitioned(Expressions.alwaysTrue()));
  }
}
