package dev.gyre.iceberg;

import static dev.gyre.iceberg.Fixtures.VORTEX;
import static dev.gyre.iceberg.Fixtures.list;
import static dev.gyre.iceberg.Fixtures.reader;
import static dev.gyre.iceberg.Fixtures.record;
import static dev.gyre.iceberg.Fixtures.writer;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.gyre.Gyre;
import dev.gyre.ReadLimits;
import dev.gyre.iceberg.testing.Watcher;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.AccessDeniedException;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A fault at each request that a read or a write makes of its {@code FileIO}. */
@Timeout(120)
class IoFaultsTest {
  private static final Schema BLOBS = new Schema(required(1, "blob", Types.BinaryType.get()));

  private static List<Record> blobs(int count) {
    Random random = new Random(1);
    return Stream.generate(() -> new byte[64 << 10])
        .limit(count)
        .map(
            blob -> {
              random.nextBytes(blob);
              return record(BLOBS.asStruct(), ByteBuffer.wrap(blob));
            })
        .toList();
  }

  /** Runs an action at one request. */
  private static Watcher at(int faulty, Watcher.Hook action) {
    Watcher watcher = new Watcher();
    watcher.hook =
        request -> {
          if (request == faulty) {
            action.before(request);
          }
        };
    return watcher;
  }

  private static Watcher failing(int faulty, IOException failure) {
    return at(
        faulty,
        request -> {
          throw failure;
        });
  }

  /** Reads that were started ahead may still be under way when the scan has failed. */
  private static void assertAllIsClosed(Watcher watcher) throws InterruptedException {
    assertThat(Gyre.liveHandles()).isZero();
    while (watcher.openStreams.get() != 0) {
      Thread.sleep(1);
    }
  }

  /** With small buffers a scan makes many requests, and with large ones it reads a band at once. */
  @ParameterizedTest
  @CsvSource({"32, 4", "128, 2"})
  void aFaultAtAnyRequestIsSurvivedOrEndsTheRead(long megabytes, int fewestRequests)
      throws InterruptedException {
    ReadLimits usual = Gyre.readLimits();
    Gyre.setReadLimits(new ReadLimits(usual.threads(), megabytes << 20));
    try {
      injectFaultsIntoARead(fewestRequests);
    } finally {
      Gyre.setReadLimits(usual);
    }
  }

  private static void injectFaultsIntoARead(int fewestRequests) throws InterruptedException {
    List<Record> rows = blobs(400);
    InputFile file = Fixtures.write(BLOBS, rows).input();
    Watcher healthy = new Watcher();
    assertThat(list(reader(healthy.watch(file), BLOBS).build())).isEqualTo(rows);
    assertThat(healthy.requests.get()).isGreaterThanOrEqualTo(fewestRequests);
    Thread caller = Thread.currentThread();
    for (int request = 0; request < healthy.requests.get(); request++) {
      IOException failure = new AccessDeniedException("request " + request);
      assertThat(failureOfReading(file, failing(request, failure))).isSameAs(failure);

      Watcher cut = new Watcher();
      cut.shortRead = request;
      assertThat(list(reader(cut.watch(file), BLOBS).build())).isEqualTo(rows);
      assertAllIsClosed(cut);

      assertThat(failureOfReading(file, at(request, unused -> caller.interrupt())))
          .isInstanceOf(InterruptedIOException.class);
    }
  }

  private static Throwable failureOfReading(InputFile file, Watcher watcher)
      throws InterruptedException {
    Throwable thrown = catchThrowable(() -> list(reader(watcher.watch(file), BLOBS).build()));
    assertThat(thrown).isInstanceOf(UncheckedIOException.class);
    assertThat(Thread.interrupted()).isEqualTo(thrown.getCause() instanceof InterruptedIOException);
    assertAllIsClosed(watcher);
    return thrown.getCause();
  }

  @Test
  void aFailureAtAnyRequestLeavesNoFileToCommit() throws IOException, InterruptedException {
    List<Record> rows = blobs(6);
    Watcher healthy = new Watcher();
    Fixtures.finish(writer(VORTEX, healthy.watch(new InMemoryOutputFile()), BLOBS).build(), rows);
    assertThat(healthy.requests.get()).isGreaterThan(5);
    for (int request = 0; request < healthy.requests.get(); request++) {
      IOException failure = new IOException("No space left on device");
      Watcher watcher = failing(request, failure);
      DataWriter<Record> writer =
          writer(VORTEX, watcher.watch(new InMemoryOutputFile()), BLOBS).build();
      Throwable thrown = catchThrowable(() -> Fixtures.finish(writer, rows));
      assertThat(thrown instanceof UncheckedIOException ? thrown.getCause() : thrown)
          .isSameAs(failure);
      assertThatThrownBy(writer::close).hasMessageContaining("after a failed write");
      assertThatThrownBy(writer::toDataFile).isInstanceOf(IllegalStateException.class);
      assertAllIsClosed(watcher);
    }
  }
}
