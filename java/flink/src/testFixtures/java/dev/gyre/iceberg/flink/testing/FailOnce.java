package dev.gyre.iceberg.flink.testing;

import java.util.concurrent.atomic.AtomicLong;
import org.apache.flink.api.common.functions.RichMapFunction;
import org.apache.flink.api.common.state.CheckpointListener;
import org.apache.flink.table.data.RowData;

/**
 * Passes rows on, slowly at first. Once a checkpoint that holds some of them is complete, it passes
 * a few more, which are then in open files, and fails the job.
 */
final class FailOnce extends RichMapFunction<RowData, RowData> implements CheckpointListener {
  private static final long serialVersionUID = 1L;
  private static final int ROWS_BEFORE = 50;
  private static final int CHECKPOINTS = 2;
  private static final int ROWS_AFTER = 10;

  private static final AtomicLong ROWS_SINCE_FAILURE = new AtomicLong();

  private int rows;
  private int checkpoints;
  private int rowsAfter;

  FailOnce() {
    ROWS_SINCE_FAILURE.set(0);
  }

  /** Fewer than all rows if the job was restored, and not begun again. Zero if it never failed. */
  static long rowsSinceFailure() {
    return ROWS_SINCE_FAILURE.get();
  }

  @Override
  public RowData map(RowData row) throws InterruptedException {
    if (getRuntimeContext().getTaskInfo().getAttemptNumber() > 0) {
      ROWS_SINCE_FAILURE.incrementAndGet();
    } else if (checkpoints >= CHECKPOINTS && ++rowsAfter > ROWS_AFTER) {
      throw new IllegalStateException("The planned failure");
    } else {
      rows++;
      Thread.sleep(5);
    }
    return row;
  }

  @Override
  public void notifyCheckpointComplete(long checkpointId) {
    if (rows >= ROWS_BEFORE) {
      checkpoints++;
    }
  }
}
