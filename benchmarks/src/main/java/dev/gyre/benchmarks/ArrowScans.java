package dev.gyre.benchmarks;

import dev.gyre.ScanOptions;
import dev.gyre.VortexFile;
import dev.gyre.arrow.VortexArrow;
import dev.vortex.api.DataSource;
import dev.vortex.api.Partition;
import dev.vortex.api.Session;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Iterator;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.jspecify.annotations.Nullable;

/** Scans of all columns to Arrow, which return the number of rows or else the totals. */
final class ArrowScans {
  private final BufferAllocator allocator = new RootAllocator();
  private final boolean withTotals;
  private @Nullable Totals totals;
  private long rows;

  private ArrowScans(boolean withTotals) {
    this.withTotals = withTotals;
  }

  static Object gyre(Path path, boolean withTotals) throws IOException {
    ArrowScans scan = new ArrowScans(withTotals);
    ScanOptions options = ScanOptions.builder().keepDictionaries(true).build();
    try (VortexFile file = VortexFile.open(path)) {
      scan.drain(VortexArrow.reader(file.scan(options), scan.allocator));
    }
    return scan.answer();
  }

  static Object vortexJni(Path path, boolean withTotals) throws IOException {
    ArrowScans scan = new ArrowScans(withTotals);
    DataSource file = DataSource.open(Session.create(), path.toUri().toString());
    for (Iterator<Partition> parts = file.scan(dev.vortex.api.ScanOptions.of());
        parts.hasNext(); ) {
      scan.drain(parts.next().scanArrow(scan.allocator));
    }
    return scan.answer();
  }

  private void drain(ArrowReader reader) throws IOException {
    try (reader) {
      while (reader.loadNextBatch()) {
        VectorSchemaRoot batch = reader.getVectorSchemaRoot();
        rows += batch.getRowCount();
        if (withTotals) {
          totals = totals == null ? new Totals(batch.getFieldVectors().size()) : totals;
          totals.add(batch);
        }
      }
    }
  }

  private Object answer() {
    return totals == null ? rows : totals;
  }
}
