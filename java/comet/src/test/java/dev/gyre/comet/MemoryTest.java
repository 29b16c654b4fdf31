package dev.gyre.comet;

import static dev.gyre.comet.Sessions.PLAIN;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.CorruptFileException;
import dev.gyre.Gyre;
import dev.gyre.testing.NoNativeLeaks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.apache.spark.api.java.function.ForeachFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The batches that Comet holds are counted, starve nothing, and are freed however a task ends. */
@Timeout(120)
class MemoryTest {
  private static final int ROWS = 1_000_000;
  private static final Dataset<Row> NUMBERS =
      PLAIN.range(0, ROWS, 1, 1).selectExpr("id", "id * 7919 % 1000 AS k");
  private static final String FILES = Sessions.files(NUMBERS, "vortex");
  private static final CountDownLatch HOLDING = new CountDownLatch(1);

  private final SparkSession comet = Sessions.withComet(true);

  @AfterEach
  void nothingIsLeft() throws InterruptedException {
    NoNativeLeaks.check();
  }

  @Test
  void aSortAndAJoinMayHoldMoreThanTheBudgetAndTheTarget() {
    long budget = 2 << 20;
    long target = Gyre.memoryTarget();
    comet.conf().set("spark.sql.vortex.memory-budget-bytes", budget);
    Gyre.setMemoryTarget(budget);
    try {
      Dataset<Row> sorted = comet.sql("SELECT id FROM " + FILES + " SORT BY k DESC, id");
      List<Row> rows = sorted.collectAsList();
      assertThat(rows.size()).isEqualTo(ROWS);
      assertThat(rows.get(ROWS - 1).getLong(0)).isEqualTo(999_000);
      long held = Sessions.fedScans(sorted).get(0).longMetric("peakNativeMemory").value();
      assertThat(held).isGreaterThan(16L * ROWS);

      String join = "SELECT /*+ %s(b) */ count(*) FROM %s a JOIN %s b USING (id)";
      for (String hint : new String[] {"BROADCAST", "SHUFFLE_HASH"}) {
        Dataset<Row> joined = comet.sql(join.formatted(hint, FILES, FILES));
        assertThat(joined.collectAsList().get(0).getLong(0)).isEqualTo(ROWS);
        Sessions.assertFed(joined);
      }
    } finally {
      Gyre.setMemoryTarget(target);
    }
  }

  @Test
  void aTaskThatStopsEarlyOrFails() {
    assertThat(comet.sql("SELECT id FROM " + FILES + " WHERE id % 2 = 1 LIMIT 1").collectAsList())
        .hasSize(1);
    String failing = "SELECT id, 1 DIV (id - 500000) AS q FROM " + FILES + " SORT BY q";
    assertThatThrownBy(() -> comet.sql(failing).collectAsList())
        .hasMessageContaining("DIVIDE_BY_ZERO");
  }

  @Test
  void aScanThatFailsUnderASortReachesTheCallerAsItself() throws IOException {
    String files = Sessions.files(NUMBERS.selectExpr("xxhash64(id) AS n"), "vortex");
    try (Stream<Path> listing = Files.list(Path.of(files.split("`", -1)[1]))) {
      Path file = listing.filter(each -> each.toString().endsWith(".vortex")).findAny().get();
      byte[] bytes = Files.readAllBytes(file);
      bytes[bytes.length * 3 / 4] ^= 1;
      Files.write(file, bytes);
    }
    assertThatThrownBy(() -> comet.sql("SELECT n FROM " + files + " SORT BY n").collectAsList())
        .hasRootCauseInstanceOf(CorruptFileException.class);
  }

  @Test
  void aTaskThatIsCancelledWhileCometHoldsABatch() throws Exception {
    ForeachFunction<Row> stall =
        row -> {
          HOLDING.countDown();
          Thread.sleep(Long.MAX_VALUE);
        };
    CompletableFuture<Void> job =
        CompletableFuture.runAsync(
            () -> {
              comet.sparkContext().setJobGroup("stalled", "", /* interruptOnCancel= */ true);
              comet.sql("SELECT id, k + 1 FROM " + FILES).foreach(stall);
            });
    assertThat(HOLDING.await(60, SECONDS)).isTrue();
    assertThat(Gyre.nativeBytes()).isPositive();
    comet.sparkContext().cancelJobGroup("stalled");
    assertThatThrownBy(job::join).hasMessageContaining("cancelled");
  }
}
