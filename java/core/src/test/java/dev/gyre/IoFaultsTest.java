package dev.gyre;

import static dev.gyre.Samples.ROWS;
import static dev.gyre.Samples.SMALL_REQUESTS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.FileNotFoundException;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class IoFaultsTest {
  private static List<Long> readAll(RangeReader reader) throws IOException {
    try (VortexFile file = VortexFile.open(reader, SMALL_REQUESTS)) {
      return Samples.ids(file, ScanOptions.builder());
    }
  }

  private static void await(CountDownLatch latch) throws IOException {
    try {
      assertThat(latch.await(60, SECONDS)).isTrue();
    } catch (InterruptedException e) {
      throw new InterruptedIOException();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 4})
  void aFinalFailureAtAnyRequestReachesTheCallerAsItself(int concurrency) throws IOException {
    BytesReader healthy = new BytesReader(Samples.file(), concurrency);
    assertThat(readAll(healthy)).isEqualTo(Samples.range(0, ROWS));
    assertThat(healthy.requests.get()).isGreaterThan(5);

    for (int failing = 0; failing < healthy.requests.get(); failing++) {
      int at = failing;
      IOException gone = new FileNotFoundException("request " + at);
      BytesReader reader = new BytesReader(Samples.file(), concurrency);
      reader.hook =
          request -> {
            if (request == at) {
              throw gone;
            }
          };
      assertThatThrownBy(() -> readAll(reader)).isSameAs(gone);
      assertThat(Gyre.liveHandles()).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 4})
  void aRangeThatFailsInPassingIsAskedForAgain(int concurrency) throws IOException {
    BytesReader reader = new BytesReader(Samples.file(), concurrency);
    reader.hook =
        request -> {
          switch (request) {
            case 0 -> throw new SocketException("Connection reset");
            case 1 -> throw new SocketTimeoutException("Read timed out");
            case 4 -> throw new EOFException("Premature end of the body");
            case 9 -> throw new UncheckedIOException(new IOException("As an SDK wraps it"));
            default -> {}
          }
        };
    assertThat(readAll(reader)).isEqualTo(Samples.range(0, ROWS));
    assertThat(reader.requests.get()).isGreaterThan(10);
  }

  @Test
  void aLastingFailureIsTriedAFewTimesAndABugOnce() {
    IOException reset = new SocketException("Connection reset");
    BytesReader down = new BytesReader(Samples.file(), 4);
    down.hook =
        request -> {
          throw reset;
        };
    assertThatThrownBy(() -> readAll(down)).isSameAs(reset);
    assertThat(down.requests).hasValue(4);

    RuntimeException bug = new IllegalStateException();
    BytesReader buggy = new BytesReader(Samples.file(), 4);
    buggy.hook =
        request -> {
          throw bug;
        };
    assertThatThrownBy(() -> readAll(buggy)).isSameAs(bug);
    assertThat(buggy.requests).hasValue(1);
  }

  @Test
  void anInterruptEndsTheRetries() {
    BytesReader reader = new BytesReader(Samples.file(), 1);
    reader.hook =
        request -> {
          Thread.currentThread().interrupt();
          throw new SocketException("Socket closed");
        };
    assertThatThrownBy(() -> readAll(reader)).isInstanceOf(InterruptedIOException.class);
    assertThat(Thread.interrupted()).as("the flag stays set").isTrue();
    assertThat(reader.requests).hasValue(1);
  }

  @Test
  void anInterruptAtAnyRequestEndsTheScan() throws IOException {
    BytesReader healthy = new BytesReader(Samples.file(), 1);
    readAll(healthy);
    for (int interrupted = 0; interrupted < healthy.requests.get(); interrupted++) {
      int at = interrupted;
      BytesReader reader = new BytesReader(Samples.file(), 1);
      reader.hook =
          request -> {
            if (request == at) {
              Thread.currentThread().interrupt();
            }
          };
      assertThatThrownBy(() -> readAll(reader)).isInstanceOf(InterruptedIOException.class);
      assertThat(Thread.interrupted()).as("the flag stays set").isTrue();
      assertThat(reader.closes).hasValue(1);
    }
  }

  @Test
  void aScanBlockedOnSeveralReadsAtOnceEndsWhenInterrupted() throws Exception {
    BytesReader reader = new BytesReader(Samples.file(), 3);
    CountDownLatch blocked = new CountDownLatch(3);
    CountDownLatch released = new CountDownLatch(1);
    try (VortexFile file = VortexFile.open(reader, SMALL_REQUESTS)) {
      reader.hook =
          request -> {
            blocked.countDown();
            await(released);
          };
      int before = reader.requests.get();
      FutureTask<?> scan = new FutureTask<>(() -> Samples.ids(file, ScanOptions.builder()));
      Thread thread = new Thread(scan);
      thread.start();
      await(blocked);
      thread.interrupt();
      assertThatThrownBy(scan::get).hasCauseInstanceOf(InterruptedIOException.class);
      assertThat(reader.requests.get() - before).isEqualTo(3);
    }
    assertThat(Gyre.liveHandles()).isZero();
    assertThat(reader.closes).as("not closed under a read").hasValue(0);
    released.countDown();
    while (reader.closes.get() == 0) {
      Thread.sleep(5);
    }
  }

  @Test
  void aFullDiskAtAnyWriteFailsTheWriterAndLeavesNothingThatOpens() throws IOException {
    IOException full = new IOException("No space left on device");
    int length = Samples.file().length;
    for (int room : new int[] {0, 10, length / 3, length / 2, length - 100, length - 1}) {
      ByteArrayOutputStream stored = new ByteArrayOutputStream();
      OutputStream disk =
          new FilterOutputStream(stored) {
            @Override
            public void write(byte[] bytes, int offset, int count) throws IOException {
              int fits = Math.min(count, room - stored.size());
              stored.write(bytes, offset, fits);
              if (fits < count) {
                throw full;
              }
            }
          };
      assertThatThrownBy(() -> Samples.write(disk, ROWS)).isSameAs(full);
      assertThat(Gyre.liveHandles()).isZero();
      assertThatThrownBy(() -> VortexFile.open(stored.toByteArray()))
          .isInstanceOf(CorruptFileException.class);
    }
  }

  /** Writes the sample to a stream that calls the hook before each write and flush. */
  private static int writeSample(BytesReader.Hook hook) throws IOException {
    AtomicInteger requests = new AtomicInteger();
    Samples.write(
        new FilterOutputStream(OutputStream.nullOutputStream()) {
          @Override
          public void write(byte[] bytes, int offset, int count) throws IOException {
            hook.before(requests.getAndIncrement());
          }

          @Override
          public void flush() throws IOException {
            hook.before(requests.getAndIncrement());
          }
        },
        ROWS);
    return requests.get();
  }

  @Test
  void aFailureOrAnInterruptAtAnyRequestEndsTheWrite() throws IOException {
    int requests = writeSample(request -> {});
    assertThat(requests).isGreaterThan(5);
    for (int faulty = 0; faulty < requests; faulty++) {
      int at = faulty;
      IOException failure = new IOException("request " + at);
      BytesReader.Hook failing =
          request -> {
            if (request == at) {
              throw failure;
            }
          };
      assertThatThrownBy(() -> writeSample(failing)).isSameAs(failure);
      if (at < requests - 1) { // The last is the flush, which completes the file.
        BytesReader.Hook interrupting =
            request -> {
              assertThat(request).isLessThanOrEqualTo(at);
              if (request == at) {
                Thread.currentThread().interrupt();
              }
            };
        assertThatThrownBy(() -> writeSample(interrupting))
            .isInstanceOf(InterruptedIOException.class);
        assertThat(Thread.interrupted()).as("the flag stays set").isTrue();
      }
      assertThat(Gyre.liveHandles()).isZero();
    }
  }

  @Test
  void anInterruptedWriteRemovesItsFile(@TempDir Path folder) throws IOException {
    VortexWriter writer = VortexWriter.create(folder.resolve("t.vortex"), Samples.SCHEMA);
    Thread.currentThread().interrupt();
    assertThatThrownBy(() -> Samples.append(writer, 0, ROWS))
        .isInstanceOf(InterruptedIOException.class);
    assertThat(Thread.interrupted()).isTrue();
    assertThatThrownBy(writer::finish).isInstanceOf(ClosedException.class);
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aFailedRenameRemovesTheHiddenFile(@TempDir Path folder) throws IOException {
    Path taken = Files.createDirectories(folder.resolve("t.vortex/inner")).getParent();
    try (VortexWriter writer = VortexWriter.create(taken, Samples.SCHEMA)) {
      assertThatThrownBy(writer::finish).isInstanceOf(IOException.class);
    }
    assertThat(folder.toFile().list()).containsExactly("t.vortex");
  }
}
