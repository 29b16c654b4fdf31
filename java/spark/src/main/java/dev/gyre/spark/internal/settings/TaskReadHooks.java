package dev.gyre.spark.internal.settings;

import dev.gyre.ReadHooks;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.ipc.CallerContext;
import org.apache.spark.TaskContext;
import org.apache.spark.TaskContext$;
import org.jspecify.annotations.Nullable;

/**
 * Makes the reads for a task look like its own. Providers of credentials see its {@link
 * TaskContext}, HDFS's audit log names it, and the bytes count towards its input size.
 *
 * <p>Spark takes that size from what all file systems have counted on the task's thread. They miss
 * reads on other threads, native reads, and the range reads of Iceberg's {@code FileIO}s.
 */
@SuppressWarnings("deprecation") // Spark reads these statistics, and not their successors.
final class TaskReadHooks implements ReadHooks {
  /** Statistics are kept by class. With their own, those of real file systems stay true. */
  private static final class Uncounted extends RawLocalFileSystem {}

  @Override
  public Runnable wrap(Runnable read) {
    Thread taskThread = Thread.currentThread();
    TaskContext task = TaskContext.get();
    CallerContext audit = CallerContext.getCurrent();
    return () -> {
      if (Thread.currentThread() == taskThread) {
        readWithoutCounting(read);
      } else {
        readFor(task, audit, read);
      }
    };
  }

  @Override
  public void recordBytes(long count) {
    if (count != 0) {
      FileSystem.getStatistics("gyre", Uncounted.class).incrementBytesRead(count);
    }
  }

  /** Takes back what the file system counts, since every read is reported once more. */
  private void readWithoutCounting(Runnable read) {
    long before = bytesOfThisThread();
    read.run();
    recordBytes(before - bytesOfThisThread());
  }

  private static long bytesOfThisThread() {
    return FileSystem.getAllStatistics().stream()
        .mapToLong(statistics -> statistics.getThreadStatistics().getBytesRead())
        .sum();
  }

  private static void readFor(
      @Nullable TaskContext task, @Nullable CallerContext audit, Runnable read) {
    TaskContext ownTask = TaskContext.get();
    CallerContext ownAudit = CallerContext.getCurrent();
    TaskContext$.MODULE$.setTaskContext(task);
    CallerContext.setCurrent(audit);
    try {
      read.run();
    } finally {
      TaskContext$.MODULE$.setTaskContext(ownTask);
      CallerContext.setCurrent(ownAudit);
    }
  }
}
