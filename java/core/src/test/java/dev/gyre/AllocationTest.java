package dev.gyre;

import static dev.gyre.DType.field;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AllocationTest {
  private static final int ROWS = 500_000;
  private static final DType SCHEMA =
      DType.struct(
          field("id", DType.i64().asNullable()),
          field("wide", DType.decimal(38, 2)),
          field("tags", DType.list(DType.utf8())));

  private static long allocated() {
    return ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getCurrentThreadAllocatedBytes();
  }

  /** The smallest object has 16 bytes, so one for each row would be far above the bound. */
  @Test
  void primitiveWritesAndReadsMakeNoObjectForARow(@TempDir Path folder) throws IOException {
    Path path = folder.resolve("t.vortex");
    byte[] tag = {'a', 'b'};
    try (VortexWriter writer = VortexWriter.create(path, SCHEMA)) {
      long before = allocated();
      for (int row = 0; row < ROWS; row++) {
        if (row % 2 == 0) {
          writer.column(0).appendNull();
        } else {
          writer.column(0).appendLong(1);
        }
        writer.column(1).appendUnscaled(row);
        writer.column(2).child(0).appendBytes(tag, 0, tag.length);
        writer.column(2).endList();
        writer.endRow();
      }
      assertThat(allocated() - before).isLessThan(4L * ROWS);
      writer.finish();
    }
    try (VortexFile file = VortexFile.open(path);
        Scan scan = file.scan()) {
      Vector ids = scan.batch().column(0);
      long sum = 0;
      long before = allocated();
      while (scan.next()) {
        for (int row = 0; row < ids.length(); row++) {
          sum += ids.isNull(row) ? 0 : ids.getLong(row);
        }
      }
      assertThat(allocated() - before).isLessThan(4L * ROWS);
      assertThat(sum).isEqualTo(ROWS / 2);
    }
  }
}
