package dev.gyre;

import static dev.gyre.Samples.ROWS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

@Timeout(300)
class LifetimesTest {
  private final ExecutorService threads = Executors.newFixedThreadPool(8);
  private final AtomicInteger completed = new AtomicInteger();
  private final AtomicInteger refused = new AtomicInteger();

  private interface Work {
    void run() throws Exception;
  }

  @AfterEach
  void stopThreads() {
    threads.shutdownNow();
  }

  private static void collectUntilNothingIsLive() throws InterruptedException {
    while (Gyre.liveHandles() > 0 || Gyre.nativeBytes() > 0) {
      System.gc();
      Thread.sleep(10);
    }
  }

  private Callable<Void> rightOrClosed(Work work) {
    return () -> {
      try {
        work.run();
        completed.incrementAndGet();
      } catch (ClosedException e) {
        refused.incrementAndGet();
      }
      return null;
    };
  }

  @Test
  void closeRacesWithEveryCall() throws Exception {
    raceCloseWithEveryCall(100);
  }

  @Test
  @Tag("soak")
  void manyMoreRoundsAndCyclesLeakNothing() throws Exception {
    raceCloseWithEveryCall(300);
    cycle(10_000);
    declineFilters(200_000);
  }

  private void raceCloseWithEveryCall(int rounds) throws Exception {
    byte[] content = Samples.file();
    Random random = new Random(11);
    for (int round = 0; round < rounds; round++) {
      VortexFile file =
          round % 2 == 0
              ? VortexFile.open(content)
              : VortexFile.open(new BytesReader(content, 3), Samples.SMALL_REQUESTS);
      int start = random.nextInt(ROWS - 5000);
      Scan scan =
          file.scan(
              ScanOptions.builder().rows(new RowRange(start, start + 5000)).batchRows(100).build());
      ByteArrayOutputStream written = new ByteArrayOutputStream();
      VortexWriter writer = VortexWriter.create(written, Samples.SCHEMA);

      List<Callable<Void>> calls = new ArrayList<>();
      calls.add(
          rightOrClosed(
              () -> assertThat(drain(scan)).isEqualTo(Samples.range(start, start + 5000))));
      calls.add(
          rightOrClosed(
              () ->
                  assertThat(Samples.verified(file.take(start, 0)))
                      .containsExactly((long) start, 0L)));
      calls.add(
          rightOrClosed(
              () ->
                  assertThat(Samples.ids(file, ScanOptions.builder().limit(9)))
                      .isEqualTo(Samples.range(0, 9))));
      calls.add(rightOrClosed(() -> writeAndReadBack(writer, written, 500)));
      for (AutoCloseable target : List.of(file, scan, scan, writer)) {
        long delay = random.nextInt(1 << random.nextInt(24));
        if (random.nextInt(4) > 0) { // The others are never closed.
          calls.add(
              () -> {
                LockSupport.parkNanos(delay);
                target.close();
                return null;
              });
        }
      }
      Collections.shuffle(calls, random);
      for (Future<Void> call : threads.invokeAll(calls)) {
        call.get();
      }
      if (round % 50 == 0) {
        System.gc();
      }
    }
    assertThat(completed.get()).isPositive();
    assertThat(refused.get()).isPositive();
    collectUntilNothingIsLive();
  }

  @Test
  void anAbortThatRacesWithFinishLeavesTheWholeFileOrNone(@TempDir Path folder) throws Exception {
    Path path = folder.resolve("t.vortex");
    Random random = new Random(12);
    for (int round = 0; round < 300; round++) {
      VortexWriter writer = VortexWriter.create(path, Samples.SCHEMA);
      Samples.append(writer, 0, 100);
      int completedBefore = completed.get();
      Future<Void> finishing = threads.submit(rightOrClosed(writer::finish));
      LockSupport.parkNanos(random.nextInt(1 << random.nextInt(25)));
      writer.abort();
      finishing.get();
      if (completed.get() > completedBefore) {
        try (VortexFile file = VortexFile.open(path)) {
          assertThat(Samples.ids(file, ScanOptions.builder())).isEqualTo(Samples.range(0, 100));
        }
        Files.delete(path);
      }
      assertThat(folder).isEmptyDirectory();
    }
    assertThat(completed.get()).isPositive();
    assertThat(refused.get()).isPositive();
  }

  @Test
  void closingAFileEndsItsTakeAtTheNextRequest() throws IOException {
    BytesReader reader = new BytesReader(Samples.file(), 1);
    VortexFile file = VortexFile.open(reader, Samples.SMALL_REQUESTS);
    int before = reader.requests.get();
    reader.hook = request -> file.close();
    assertThatThrownBy(() -> file.take(LongStream.range(0, ROWS).toArray()))
        .isInstanceOf(ClosedException.class);
    assertThat(reader.requests.get() - before).isEqualTo(1);
    assertThat(reader.closes).hasValue(1);
  }

  @Test
  void cyclesLeakNothingThoughHalfAreNeverClosed() throws Exception {
    cycle(1_000);
  }

  private static void cycle(int count) throws Exception {
    for (int cycle = 0; cycle < count; cycle++) {
      ByteArrayOutputStream written = new ByteArrayOutputStream();
      writeAndReadBack(VortexWriter.create(written, Samples.SCHEMA), written, 3);
      VortexWriter unfinished = VortexWriter.create(written, Samples.SCHEMA);
      VortexFile file = VortexFile.open(written.toByteArray());
      Scan scan = file.scan(ScanOptions.builder().batchRows(1).build());
      assertThat(scan.next()).isTrue();
      if (cycle % 2 == 0) {
        unfinished.close();
        file.close();
        scan.close();
      }
      if (cycle % 500 == 0) {
        System.gc();
      }
    }
    collectUntilNothingIsLive();
  }

  @Test
  void filtersThatAreDeclinedHalfwayLeaveNothingAllocated() throws IOException {
    declineFilters(10_000);
  }

  private void declineFilters(int count) throws IOException {
    completed.set(0);
    refused.set(0);
    try (VortexFile file = VortexFile.open(Samples.column(DType.i32(), 1, 2))) {
      long atRest = Gyre.nativeBytes();
      for (int i = 0; i < count; i++) {
        Filter.Column second = Filter.column(i % 10 == 0 ? "absent" : "v");
        Filter filter = Filter.column("v").lessThan(Literal.of(i)).and(second.isNotNull());
        try (Scan scan = file.scan(ScanOptions.builder().filter(filter).build())) {
          completed.addAndGet(scan.schema().equals(file.schema()) ? 1 : 0);
        } catch (IllegalArgumentException e) {
          refused.incrementAndGet();
        }
      }
      assertThat(completed).hasValue(count / 10 * 9);
      assertThat(refused).hasValue(count / 10);
      assertThat(Gyre.liveHandles()).isEqualTo(1);
      assertThat(Gyre.nativeBytes()).isEqualTo(atRest);
    }
  }

  @Test
  void oneFileServesManyThreads() throws Exception {
    try (VortexFile file = VortexFile.open(new BytesReader(Samples.file(), 2))) {
      List<Callable<List<Long>>> scans = new ArrayList<>();
      for (long start = 0; start < ROWS; start += 1000) {
        ScanOptions.Builder split =
            ScanOptions.builder().rows(new RowRange(start, start + 1000)).keepDictionaries(true);
        scans.add(() -> Samples.ids(file, split));
      }
      List<Long> all = new ArrayList<>();
      for (Future<List<Long>> scan : threads.invokeAll(scans)) {
        all.addAll(scan.get());
      }
      assertThat(all).isEqualTo(Samples.range(0, ROWS));
    }
  }

  private static List<Long> drain(Scan scan) throws IOException {
    List<Long> ids = new ArrayList<>();
    while (scan.next()) {
      ids.addAll(Samples.verified(scan.batch()));
    }
    return ids;
  }

  private static void writeAndReadBack(VortexWriter writer, ByteArrayOutputStream written, int rows)
      throws IOException {
    Samples.append(writer, 0, rows);
    writer.finish();
    try (VortexFile file = VortexFile.open(written.toByteArray())) {
      assertThat(Samples.ids(file, ScanOptions.builder())).isEqualTo(Samples.range(0, rows));
    }
  }
}
