package dev.gyre.iceberg.spark;

import static dev.gyre.iceberg.spark.Sql.spark;
import static dev.gyre.iceberg.spark.Sql.sql;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.iceberg.testing.Watcher;
import dev.gyre.spark.testing.InputSize;
import dev.gyre.testing.NoNativeLeaks;
import java.io.IOException;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Tasks that fail or are interrupted in the table's {@code FileIO}. */
@Timeout(120)
class IoFaultsTest {
  /** Keeps three files open, the first of which writes a stripe before the rows end. */
  private static final String INSERT =
      "INSERT INTO $t SELECT xxhash64(id), IF(id < 2, id, 2) FROM range(0, 150000, 1, 1)";

  private final Twins twins =
      Twins.createIn(
          "watched",
          "(noise bigint, p bigint) PARTITIONED BY (p)",
          "write.distribution-mode=none",
          "write.vortex.layout=random-access");
  private Watcher watcher;

  private void watch() {
    watcher = new Watcher();
    WatchedFileIO.watcher = watcher;
  }

  @AfterEach
  void everythingIsClosed() throws InterruptedException {
    NoNativeLeaks.check();
    while (watcher.openStreams.get() != 0) {
      Thread.sleep(10);
    }
  }

  @Test
  void aFullDiskFailsTheWriteAndLeavesNoFile() throws IOException {
    watch();
    watcher.hook =
        request -> {
          if (request > 4) {
            throw new IOException("No space left on device");
          }
        };
    assertThatThrownBy(() -> sql(twins.onVortex(INSERT)))
        .hasStackTraceContaining("java.io.IOException: No space left on device");
    assertThat(Sql.load(twins.vortex()).currentSnapshot()).isNull();
    assertThat(twins.storedFiles()).isEmpty();
  }

  @Test
  void whenOneOpenFileFailsToCloseNoneIsLeft() throws IOException {
    watch();
    watcher.hook =
        request -> {
          if (StackWalker.getInstance()
              .walk(frames -> frames.anyMatch(frame -> frame.getMethodName().equals("finish")))) {
            throw new IOException("The footer was refused");
          }
        };
    assertThatThrownBy(
            () -> sql(twins.onVortex("INSERT INTO $t SELECT id, id FROM range(0, 5, 1, 1)")))
        .hasStackTraceContaining("The footer was refused");
    assertThat(twins.storedFiles()).isEmpty();
  }

  @Test
  void aBlockedWriteEndsWhenItsTaskIsInterruptedAndLeavesNoFile() throws Exception {
    CountDownLatch taskEnded = new CountDownLatch(1);
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd end) {
            taskEnded.countDown();
          }
        };
    spark().sparkContext().listenerBus().waitUntilEmpty();
    spark().sparkContext().addSparkListener(listener);
    cancelOnceBlocked(5, INSERT);
    assertThat(Sql.load(twins.vortex()).currentSnapshot()).isNull();
    taskEnded.await(); // The job ends before its task has cleaned up.
    spark().sparkContext().removeSparkListener(listener);
    assertThat(twins.storedFiles()).isEmpty();
  }

  @Test
  void aBlockedReadEndsWhenItsTaskIsInterrupted() throws Exception {
    WatchedFileIO.watcher = new Watcher();
    sql(twins.onVortex(INSERT));
    cancelOnceBlocked(1, "SELECT bit_xor(noise) FROM $t WHERE p = 2");
  }

  @Test
  void theInputSizeCountsReadsOfEveryKind() throws TimeoutException {
    watch();
    long needed = 8 * 300_000;
    for (String catalog : new String[] {"hadoop", "watched"}) {
      Twins table = Twins.createIn(catalog, "(a bigint, b bigint)");
      sql(
          table.onVortex(
              "INSERT INTO $t SELECT xxhash64(id), xxhash64(-id) FROM range(0, 300000, 1, 1)"));
      assertThat(InputSize.of(spark().sql(table.onVortex("SELECT bit_xor(a) FROM $t"))))
          .isBetween(needed, needed * 11 / 10);
    }
  }

  private void cancelOnceBlocked(int blocking, String statement) throws Exception {
    CountDownLatch blocked = new CountDownLatch(1);
    CountDownLatch interrupted = new CountDownLatch(1);
    watch();
    watcher.hook =
        request -> {
          if (request == blocking) {
            blocked.countDown();
            try {
              new CountDownLatch(1).await();
            } finally {
              interrupted.countDown();
            }
          }
        };
    FutureTask<?> job =
        new FutureTask<>(
            () -> {
              spark().sparkContext().setJobGroup("blocked", "", true);
              return sql(twins.onVortex(statement));
            });
    new Thread(job).start();
    assertThat(blocked.await(60, SECONDS)).isTrue();
    spark().sparkContext().cancelJobGroup("blocked");
    assertThatThrownBy(job::get).hasStackTraceContaining("cancelled");
    assertThat(interrupted.await(60, SECONDS)).isTrue();
  }
}
