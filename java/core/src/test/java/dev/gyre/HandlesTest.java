package dev.gyre;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Random;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class HandlesTest {
  private static long openRaw() {
    byte[] content = Samples.file();
    NativeLoader.load();
    return Native.openBytes(OpenOptions.DEFAULT.encode("sample"), content);
  }

  @Test
  void everyCallOnAClosedObjectThrows() throws IOException {
    VortexFile file = VortexFile.open(Samples.file());
    Scan scan = file.scan();
    VortexWriter writer = VortexWriter.create(OutputStream.nullOutputStream(), file.schema());
    Batch batch = file.take(1);
    assertThat(Gyre.liveHandles()).isEqualTo(3);
    for (int twice = 0; twice < 2; twice++) {
      file.close();
      scan.close();
      writer.close();
    }
    List<ThrowingCallable> calls =
        List.of(
            file::schema,
            file::rowCount,
            file::statistics,
            file::layout,
            file::metadataKeys,
            file::scan,
            () -> file.splits(1),
            () -> file.rowAtOffset(1),
            () -> file.take(0),
            scan::next,
            scan::counters,
            writer::endRow,
            () -> writer.writeRow(1L, 2L, "x"),
            () -> writer.write(batch),
            writer::estimatedSize,
            writer::finish);
    assertThat(calls)
        .allSatisfy(call -> assertThatThrownBy(call).isInstanceOf(ClosedException.class));
  }

  @Test
  void aStaleHandleNeverReachesTheObjectThatTookItsPlace() {
    long stale = openRaw();
    Native.close(stale);
    long fresh = openRaw();
    assertThat((int) fresh).as("the slot").isEqualTo((int) stale);

    assertThatThrownBy(() -> Native.rowCount(stale)).isInstanceOf(ClosedException.class);
    Native.close(stale);
    assertThat(Native.rowCount(fresh)).isEqualTo(Samples.ROWS);
    Native.close(fresh);
  }

  @Test
  void aForgedHandleIsRefused() {
    long real = openRaw();
    assertThatThrownBy(() -> Native.rowCount(0))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessage("0 is not a handle");
    Random random = new Random(1);
    for (int i = 0; i < 1000; i++) {
      long forged = i < Long.SIZE ? real ^ (1L << i) : random.nextLong();
      assertThatThrownBy(() -> Native.rowCount(forged))
          .isInstanceOfAny(ClosedException.class, IllegalArgumentException.class);
      Native.close(forged);
    }
    assertThat(Native.rowCount(real)).isEqualTo(Samples.ROWS);
    Native.close(real);
  }

  @Test
  void aHandleOfAnotherKindIsRefused() {
    long file = openRaw();
    long scan = Native.beginScan(file, ScanOptions.ALL.encode());
    List<ThrowingCallable> calls =
        List.of(
            () -> Native.rowCount(scan),
            () -> Native.counters(file),
            () -> Native.finishWrite(scan),
            () -> Native.wantedRanges(file));
    assertThat(calls)
        .allSatisfy(
            call ->
                assertThatThrownBy(call)
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("another kind"));
    Native.close(file);
    Native.close(scan);
  }

  @Test
  void aPanicIsAnExceptionThatFailsOnlyItsObject() {
    long file = openRaw();
    long scan = Native.beginScan(file, ScanOptions.ALL.encode());
    // A header that is too short makes the native side index out of bounds.
    assertThatThrownBy(() -> Native.next(scan, new Object[100], new int[1]))
        .isInstanceOf(InternalException.class)
        .hasMessageContaining("panicked");
    assertThatThrownBy(() -> Native.next(scan, new Object[100], new int[100]))
        .isInstanceOf(ClosedException.class)
        .hasMessageContaining("failed earlier");
    assertThat(Native.rowCount(file)).isEqualTo(Samples.ROWS);
    Native.close(file);
    Native.close(scan);
  }

  @Test
  void aScanOutlivesItsFileAndABatchItsScan() throws IOException {
    BytesReader reader = new BytesReader(Samples.file(), 1);
    VortexFile file = VortexFile.open(reader);
    Scan scan = file.scan(ScanOptions.builder().batchRows(100).build());
    file.close();
    assertThat(scan.next()).isTrue();
    assertThat(reader.closes).hasValue(0);
    scan.close();
    assertThat(reader.closes).hasValue(1);
    assertThat(Samples.verified(scan.batch())).isEqualTo(Samples.range(0, 100));
  }
}
