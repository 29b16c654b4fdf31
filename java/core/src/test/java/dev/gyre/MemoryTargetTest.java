package dev.gyre;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Many open writers under the target for native memory. */
class MemoryTargetTest {
  private static final long TARGET = 6 << 20;
  private static final int FILES = 12;
  private static final int ROWS = 40_000; // Of about 26 bytes.

  private long usualTarget;

  @BeforeEach
  void lowerTheTarget() {
    usualTarget = Gyre.memoryTarget();
    Gyre.setMemoryTarget(TARGET);
  }

  @AfterEach
  void restore() {
    Gyre.setMemoryTarget(usualTarget);
  }

  @Test
  void thereIsATargetByDefault() {
    assertThat(usualTarget).isEqualTo(192 << 20); // The heap of the tests is 1 GiB.
  }

  private record Outcome(long peak, long fileBytes) {}

  private static Outcome write(int rowsAtATime) throws IOException {
    List<ByteArrayOutputStream> files =
        Stream.generate(ByteArrayOutputStream::new).limit(FILES).toList();
    List<VortexWriter> writers =
        files.stream().map(file -> VortexWriter.create(file, Samples.SCHEMA)).toList();
    long peak = 0;
    for (int start = 0; start < ROWS; start += rowsAtATime) {
      for (VortexWriter writer : writers) {
        Samples.append(writer, start, start + rowsAtATime);
        peak = Math.max(peak, Gyre.nativeBytes());
      }
    }
    for (VortexWriter writer : writers) {
      writer.finish();
    }
    for (ByteArrayOutputStream bytes : files) {
      try (VortexFile file = VortexFile.open(bytes.toByteArray())) {
        assertThat(Samples.ids(file, ScanOptions.builder())).isEqualTo(Samples.range(0, ROWS));
      }
    }
    return new Outcome(peak, files.stream().mapToLong(ByteArrayOutputStream::size).sum());
  }

  /** With all rows at a time, every writer but the newest is idle. */
  @ParameterizedTest
  @ValueSource(ints = {100, ROWS})
  void writersKeepWithinItAndTheirFilesStaySmall(int rowsAtATime) throws IOException {
    Outcome bounded = write(rowsAtATime);
    Gyre.setMemoryTarget(Long.MAX_VALUE);
    Outcome free = write(rowsAtATime);
    assertThat(free.peak).isGreaterThan(2 * TARGET);
    assertThat(bounded.peak).isLessThanOrEqualTo(TARGET);
    assertThat(bounded.fileBytes).isLessThan(free.fileBytes * 21 / 20);
  }

  @Test
  void workThatNeedsMoreGoesOverIt() throws IOException {
    byte[] large = new byte[(int) TARGET * 2];
    new Random(1).nextBytes(large);
    byte[] file = Samples.column(DType.binary(), (Object) large);
    assertThat((byte[]) Samples.values(file, ScanOptions.builder()).get(0)).isEqualTo(large);
  }

  /** Fills other writers until any that this thread used before them has been flushed. */
  private static void crowd() throws IOException {
    List<VortexWriter> others = new ArrayList<>();
    for (int i = 0; i < FILES; i++) {
      others.add(VortexWriter.create(OutputStream.nullOutputStream(), Samples.SCHEMA));
      Samples.append(others.get(i), 0, ROWS);
    }
    for (VortexWriter other : others) {
      assertThat(other.finish().rowCount()).isEqualTo(ROWS);
    }
  }

  @Test
  void aFailedFlushOfAnIdleWriterFailsThatWriterAlone() throws IOException {
    IOException full = new IOException("No space left on device");
    OutputStream broken =
        new OutputStream() {
          @Override
          public void write(int value) throws IOException {
            throw full;
          }
        };
    try (VortexWriter idle = VortexWriter.create(broken, Samples.SCHEMA)) {
      Samples.append(idle, 0, 2 * ROWS);
      crowd();
      assertThatThrownBy(idle::estimatedSize).isSameAs(full);
      assertThatThrownBy(idle::finish).isInstanceOf(ClosedException.class);
    }
  }

  @Test
  void theWriterOfAnotherThreadIsLeftAlone() throws Exception {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (VortexWriter foreign = VortexWriter.create(bytes, Samples.SCHEMA)) {
      FutureTask<?> filling =
          new FutureTask<>(
              () -> {
                Samples.append(foreign, 0, 2 * ROWS);
                return null;
              });
      new Thread(filling).start();
      filling.get();
      crowd();
      assertThat(bytes.size()).isZero();
      assertThat(foreign.finish().rowCount()).isEqualTo(2 * ROWS);
    }
  }
}
