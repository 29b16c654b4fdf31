package dev.gyre;

import static dev.gyre.Samples.ROWS;
import static dev.gyre.Samples.SMALL_REQUESTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.AccessController;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import javax.security.auth.Subject;
import javax.security.auth.x500.X500Principal;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** How the scans of one process share threads and buffers, and who their reads run as. */
@Timeout(120)
class ReadSchedulerTest {
  private final ReadLimits defaults = Gyre.readLimits();
  private final ExecutorService callers = Executors.newCachedThreadPool();

  @AfterEach
  void restore() throws InterruptedException {
    callers.shutdownNow();
    Gyre.setReadLimits(defaults);
    Gyre.setReadExecutor(null);
    Gyre.setReadHooks(ReadHooks.NONE);
    until(() -> Gyre.readBufferBytes() == 0);
  }

  private static void until(BooleanSupplier holds) throws InterruptedException {
    while (!holds.getAsBoolean()) {
      Thread.sleep(1);
    }
  }

  private static boolean isHelper() {
    return Thread.currentThread().getName().equals("gyre-read");
  }

  private static void pause() throws IOException {
    try {
      Thread.sleep(5);
    } catch (InterruptedException e) {
      throw new InterruptedIOException();
    }
  }

  /** Scans the sample in many requests, with a hook that starts after the file is open. */
  private static void scan(BytesReader.Hook hook) throws IOException {
    BytesReader reader = new BytesReader(Samples.file(), 128);
    try (VortexFile file = VortexFile.open(reader, SMALL_REQUESTS)) {
      reader.hook = hook;
      assertThat(Samples.ids(file, ScanOptions.builder())).isEqualTo(Samples.range(0, ROWS));
    }
  }

  private Future<?> startScan(BytesReader.Hook hook) {
    return callers.submit(
        () -> {
          scan(hook);
          return null;
        });
  }

  private void scanAtOnce(int scans, BytesReader.Hook hook) throws Exception {
    for (Future<?> scan : Collections.nCopies(scans, hook).stream().map(this::startScan).toList()) {
      scan.get();
    }
  }

  @Test
  void allScansShareTheThreads() throws Exception {
    Gyre.setReadLimits(new ReadLimits(5, defaults.bufferBytes()));
    AtomicInteger helping = new AtomicInteger();
    AtomicInteger most = new AtomicInteger();
    scanAtOnce(
        8,
        request -> {
          int step = isHelper() ? 1 : 0;
          most.accumulateAndGet(helping.addAndGet(step), Math::max);
          pause();
          helping.addAndGet(-step);
        });
    assertThat(most.get()).isBetween(2, 5);
  }

  @Test
  void buffersKeepWithinTheLimitAndOneReadOfEachCaller() throws Exception {
    int request = 70 << 10; // A chunk of noise is 64 KiB, and the file has eight.
    Gyre.setReadLimits(new ReadLimits(128, 2L * request));
    AtomicLong most = new AtomicLong();
    scanAtOnce(
        2,
        unused -> {
          pause();
          most.accumulateAndGet(Gyre.readBufferBytes(), Math::max);
        });
    assertThat(most.get()).isBetween((long) request, 4L * request);
  }

  @Test
  void freedThreadsGoToTheScanThatHasFewest() throws Exception {
    Gyre.setReadLimits(new ReadLimits(4, defaults.bufferBytes()));
    Semaphore firstHelpers = new Semaphore(0);
    Semaphore others = new Semaphore(0);
    AtomicInteger first = new AtomicInteger();
    AtomicInteger second = new AtomicInteger();
    Future<?> early =
        startScan(
            request -> {
              first.addAndGet(isHelper() ? 1 : 0);
              (isHelper() ? firstHelpers : others).acquireUninterruptibly();
            });
    until(() -> first.get() == 4 && others.getQueueLength() == 1);
    Future<?> late =
        startScan(
            request -> {
              second.addAndGet(isHelper() ? 1 : 0);
              others.acquireUninterruptibly();
            });
    until(() -> others.getQueueLength() == 2);
    firstHelpers.release(2);
    until(() -> first.get() + second.get() == 6);
    int[] shares = {first.get(), second.get()};
    firstHelpers.release(1000);
    others.release(1000);
    early.get();
    late.get();
    assertThat(shares).containsExactly(4, 2);
  }

  @Test
  void aStoreThatHangsDoesNotStopScansOfAnother() throws Exception {
    Gyre.setReadLimits(new ReadLimits(3, defaults.bufferBytes()));
    Semaphore hung = new Semaphore(0);
    Future<?> stuck = startScan(request -> hung.acquireUninterruptibly());
    until(() -> hung.getQueueLength() == 4);
    scan(request -> assertThat(isHelper()).isFalse());
    hung.release(1000);
    stuck.get();
  }

  @Test
  void aProgramsExecutorDoesTheReadsAndMayBeFullOrRefuse() throws Exception {
    ExecutorService own = Executors.newFixedThreadPool(2, work -> new Thread(work, "own"));
    Set<String> threads = ConcurrentHashMap.newKeySet();
    BytesReader.Hook noting =
        request -> {
          threads.add(Thread.currentThread().getName());
          pause();
        };
    Gyre.setReadExecutor(own);
    scan(noting);
    assertThat(threads).containsExactlyInAnyOrder("own", Thread.currentThread().getName());

    Callable<?> onTheSameExecutor =
        () -> {
          scan(request -> {});
          return null;
        };
    for (Future<?> scan : List.of(own.submit(onTheSameExecutor), own.submit(onTheSameExecutor))) {
      scan.get();
    }
    own.shutdown();

    threads.clear();
    Gyre.setReadExecutor(
        work -> {
          throw new RejectedExecutionException();
        });
    scan(noting);
    assertThat(threads).containsExactly(Thread.currentThread().getName());
  }

  @Test
  @SuppressWarnings("removal") // As Hadoop does it.
  void eachReadHasItsCallersSubjectAndClassLoader() throws Exception {
    List<Subject> subjects = new ArrayList<>();
    for (String name : List.of("CN=alice", "CN=bob")) {
      subjects.add(new Subject(true, Set.of(new X500Principal(name)), Set.of(), Set.of()));
    }
    subjects.add(null);
    // Its threads are made under the first subject, and serve the later ones.
    ExecutorService reused = Executors.newFixedThreadPool(2);
    Gyre.setReadExecutor(reused);
    for (Subject subject : subjects) {
      ClassLoader loader = new URLClassLoader(new URL[0]);
      Set<List<Object>> seen = ConcurrentHashMap.newKeySet();
      Set<Thread> threads = ConcurrentHashMap.newKeySet();
      PrivilegedExceptionAction<?> action =
          () -> {
            Thread.currentThread().setContextClassLoader(loader);
            scan(
                request -> {
                  threads.add(Thread.currentThread());
                  seen.add(
                      Arrays.asList(
                          Subject.getSubject(AccessController.getContext()),
                          Thread.currentThread().getContextClassLoader()));
                  pause();
                });
            return null;
          };
      callers.submit(() -> Subject.doAs(subject, action)).get();
      assertThat(threads).hasSizeGreaterThan(1);
      assertThat(seen).containsExactly(Arrays.asList(subject, loader));
    }
    reused.shutdown();
  }

  @Test
  void hooksCarryContextToHelpersAndHearOfEveryByte(@TempDir Path folder) throws IOException {
    ThreadLocal<String> task = new ThreadLocal<>();
    ThreadLocal<Long> recorded = ThreadLocal.withInitial(() -> 0L);
    Gyre.setReadHooks(
        new ReadHooks() {
          @Override
          public Runnable wrap(Runnable read) {
            String callers = task.get();
            return () -> {
              String own = task.get();
              task.set(callers);
              read.run();
              task.set(own);
            };
          }

          @Override
          public void recordBytes(long count) {
            recorded.set(recorded.get() + count);
          }
        });
    task.set("task 7");
    BytesReader reader = new BytesReader(Samples.file(), 8);
    reader.hook = request -> assertThat(task.get()).isEqualTo("task 7");
    try (PendingFile pending = PendingFile.open(() -> VortexFile.open(reader, SMALL_REQUESTS));
        VortexFile file = pending.take()) {
      Samples.ids(file, ScanOptions.builder());
    }
    assertThat(recorded.get()).isEqualTo(reader.bytes.get());

    recorded.set(0L);
    Path local = Files.write(folder.resolve("t.vortex"), Samples.file());
    try (VortexFile file = VortexFile.open(local)) {
      Samples.ids(file, ScanOptions.builder());
    }
    assertThat(recorded.get()).isBetween(Files.size(local) - 16, Files.size(local) + (64 << 10));
  }

  @Test
  void aScanKeepsLargeReadsIfTheBuffersHaveRoomAndGivesTheSameRowsIfNot() throws IOException {
    int rows = 1_200_000; // More than one window, in one band of 10 MB.
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    try (VortexWriter writer = VortexWriter.create(content, Samples.SCHEMA)) {
      Samples.append(writer, 0, rows);
      writer.finish();
    }
    for (long buffers : new long[] {defaults.bufferBytes(), 1 << 20}) {
      Gyre.setReadLimits(new ReadLimits(defaults.threads(), buffers));
      BytesReader reader = new BytesReader(content.toByteArray(), 128);
      try (VortexFile file = VortexFile.open(reader);
          Scan scan = file.scan()) {
        long next = 0;
        while (scan.next()) {
          List<Long> ids = Samples.verified(scan.batch());
          assertThat(ids.get(0)).isEqualTo(next);
          next += ids.size();
        }
        assertThat(next).isEqualTo(rows);
        assertThat(scan.counters().requests()).isEqualTo(reader.requests.get() - 1);
        assertThat(reader.bytes.get()).isLessThan(content.size() * 21L / 20);
        assertThat(reader.requests.get() == 2).isEqualTo(buffers > content.size());
      }
    }
  }

  @Test
  void aPendingFileOpensInTheBackgroundAndIsClosedIfNobodyTakesIt() throws Exception {
    BytesReader reader = new BytesReader(Samples.file(), 8);
    CountDownLatch reading = new CountDownLatch(1);
    Semaphore answer = new Semaphore(0);
    reader.hook =
        request -> {
          reading.countDown();
          answer.acquireUninterruptibly();
        };
    PendingFile unwanted = PendingFile.open(() -> VortexFile.open(reader));
    reading.await();
    unwanted.close();
    assertThatThrownBy(unwanted::take).isInstanceOf(ClosedException.class);
    answer.release();
    until(() -> reader.closes.get() == 1);

    IOException missing = new FileNotFoundException();
    try (PendingFile failing =
        PendingFile.open(
            () -> {
              throw missing;
            })) {
      assertThatThrownBy(failing::take).isSameAs(missing);
    }
  }
}
