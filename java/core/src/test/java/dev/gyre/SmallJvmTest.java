package dev.gyre;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Work at full size in a JVM with a heap of 256 MB, and default settings. */
class SmallJvmTest {
  private static final int VALUE_BYTES = 3000;

  @TempDir Path folder;

  private static byte[] value(long row) {
    byte[] value = new byte[VALUE_BYTES];
    new Random(row).nextBytes(value);
    return value;
  }

  private Path write(int rows, WriteOptions.LayoutPreset layout) throws IOException {
    Path path = folder.resolve("blobs.vortex");
    DType schema = DType.struct(DType.field("blob", DType.binary()));
    WriteOptions options = WriteOptions.builder().layout(layout).build();
    try (VortexWriter writer = VortexWriter.create(path, schema, options)) {
      for (int row = 0; row < rows; row++) {
        writer.writeRow((Object) value(row));
      }
      writer.finish();
    }
    return path;
  }

  /** Takes and checks scattered rows through a range reader, and returns the bytes read. */
  private static long take(Path path, int count, int seed) throws IOException {
    AtomicLong bytes = new AtomicLong();
    try (FileChannel channel = FileChannel.open(path)) {
      RangeReader reader =
          new RangeReader() {
            @Override
            public String name() {
              return path.toString();
            }

            @Override
            public long length() throws IOException {
              return channel.size();
            }

            @Override
            public void readFully(long position, byte[] buffer, int offset, int length)
                throws IOException {
              bytes.addAndGet(length);
              for (int done = 0; done < length; ) { // In parts, as each takes a direct buffer.
                int part = Math.min(length - done, 64 << 10);
                done += channel.read(ByteBuffer.wrap(buffer, offset + done, part), position + done);
              }
            }
          };
      try (VortexFile file = VortexFile.open(reader)) {
        long[] rows = new Random(seed).longs(count, 0, file.rowCount()).toArray();
        Vector blobs = file.take(rows).column(0);
        for (int i = 0; i < count; i++) {
          assertThat((byte[]) blobs.getObject(i)).isEqualTo(value(rows[i]));
        }
      }
    }
    return bytes.get();
  }

  @Test
  void aTakeReadsLittleMoreThanTheChunksOfItsRows() throws IOException {
    Path path = write(4000, WriteOptions.LayoutPreset.RANDOM_ACCESS);
    long footer = 128 << 10;
    assertThat(take(path, 40, 1)).isLessThan(40 * (32 << 10) * 6 / 5 + footer);
  }

  @ParameterizedTest
  @EnumSource
  @Tag("soak")
  void sixteenThreadsTakeScatteredRows(WriteOptions.LayoutPreset layout) throws Exception {
    assertThat(run(Takes.class, write(180_000, layout).toString())).startsWith("Took");
  }

  @Test
  @Tag("soak")
  @EnabledOnOs(OS.LINUX)
  void residentMemoryIsBoundedInAWideWriteAndFallsAfterIt() throws Exception {
    String[] growth = run(WideWrite.class, "").split(" ", -1);
    assertThat(Long.parseLong(growth[0])).as("at the peak").isBetween(100L << 20, 300L << 20);
    assertThat(Long.parseLong(growth[1])).as("afterwards").isLessThan(100_000_000);
  }

  private static String run(Class<?> program, String argument) throws Exception {
    Process jvm =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xms256m",
                "-Xmx256m",
                "-XX:+AlwaysPreTouch",
                "-XX:+ExitOnOutOfMemoryError",
                "-cp",
                System.getProperty("java.class.path"),
                program.getName(),
                argument)
            .redirectErrorStream(true)
            .start();
    String output = String.join("\n", jvm.inputReader().lines().toList());
    System.out.println(output);
    assertThat(jvm.waitFor()).as(output).isZero();
    return output;
  }

  static final class Takes {
    public static void main(String[] args) throws Exception {
      List<Callable<Long>> takes = new ArrayList<>();
      IntStream.range(0, 16).forEach(i -> takes.add(() -> take(Path.of(args[0]), 2000, i)));
      ExecutorService threads = Executors.newCachedThreadPool();
      long bytes = 0;
      try {
        for (Future<Long> take : threads.invokeAll(takes)) {
          bytes += take.get();
        }
      } finally {
        threads.shutdown();
      }
      System.out.println("Took with " + bytes / 16 + " bytes a thread");
    }
  }

  /** Prints how far resident memory has grown at its peak, and at the end. */
  static final class WideWrite {
    public static void main(String[] args) throws IOException {
      Samples.file();
      long before = resident("VmRSS");
      List<VortexWriter> writers =
          Stream.generate(
                  () -> VortexWriter.create(OutputStream.nullOutputStream(), Samples.SCHEMA))
              .limit(300)
              .toList();
      for (int start = 0; start < 100_000; start += 1000) {
        for (VortexWriter writer : writers) {
          Samples.append(writer, start, start + 1000);
        }
      }
      for (VortexWriter writer : writers) {
        writer.finish();
      }
      System.out.println((resident("VmHWM") - before) + " " + (resident("VmRSS") - before));
    }

    private static long resident(String field) throws IOException {
      String status = Files.readString(Path.of("/proc/self/status"));
      return Long.parseLong(status.replaceAll("(?s).*" + field + ":\\s*(\\d+).*", "$1")) << 10;
    }
  }
}
