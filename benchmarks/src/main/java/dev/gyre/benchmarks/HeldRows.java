package dev.gyre.benchmarks;

import dev.gyre.Batch;
import dev.gyre.DType;
import dev.gyre.Gyre;
import dev.gyre.PrimitiveType;
import dev.gyre.Vector;
import dev.gyre.VortexFile;
import dev.gyre.VortexWriter;
import dev.gyre.WriteOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;

/** Lineitem decoded on the heap, to be written or copied. */
final class HeldRows {
  private static final int BATCH_ROWS = 8192;

  private final List<Batch> batches = new ArrayList<>();
  private final byte[] bytes = new byte[64 * BATCH_ROWS];
  private final int[] ints = new int[BATCH_ROWS];
  private final long[] longs = new long[BATCH_ROWS];

  long load(Path path) throws IOException {
    batches.clear();
    try (VortexFile file = VortexFile.open(path)) {
      for (long start = 0; start < file.rowCount(); start += BATCH_ROWS) {
        long end = Math.min(start + BATCH_ROWS, file.rowCount());
        batches.add(file.take(LongStream.range(start, end).toArray()));
      }
      return file.rowCount();
    }
  }

  /** Copies every value into reused arrays, as a scan with nothing to decode would. */
  long copy() {
    long rows = 0;
    for (Batch batch : batches) {
      for (int column = 0; column < batch.columnCount(); column++) {
        copy(batch.column(column));
      }
      rows += batch.rowCount();
    }
    return rows;
  }

  private void copy(Vector values) {
    DType stored = values.type().storage();
    if (stored instanceof DType.Utf8) {
      System.arraycopy(values.offsets(), 1, ints, 0, values.length());
      System.arraycopy(values.bytes(), 0, bytes, 0, values.offsets()[values.length()]);
    } else if (stored instanceof DType.Primitive number && number.type() == PrimitiveType.I32) {
      System.arraycopy(values.ints(), 0, ints, 0, values.length());
    } else {
      System.arraycopy(values.longs(), 0, longs, 0, values.length());
    }
  }

  /** Writes the batches that hold the first rows, and returns how many rows those have. */
  long write(Path path, boolean compact, long rows) throws IOException {
    Files.deleteIfExists(path);
    WriteOptions options = WriteOptions.builder().compact(compact).build();
    try (VortexWriter writer = VortexWriter.create(path, batches.get(0).schema(), options)) {
      for (Batch batch : batches.subList(0, (int) ((rows + BATCH_ROWS - 1) / BATCH_ROWS))) {
        writer.write(batch);
      }
      return writer.finish().rowCount();
    }
  }

  /** Watches the process's count from this thread while another writes. */
  long peakNativeBytesOfWrite(Path path, long rows)
      throws ExecutionException, InterruptedException {
    long before = Gyre.nativeBytes();
    long peak = before;
    FutureTask<Long> write = new FutureTask<>(() -> write(path, false, rows));
    new Thread(write).start();
    while (!write.isDone()) {
      peak = Math.max(peak, Gyre.nativeBytes());
    }
    write.get();
    return peak - before;
  }
}
