package dev.gyre.arrow;

import dev.gyre.Scan;
import dev.gyre.internal.ArrowBridge;
import java.io.IOException;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.ArrowSchema;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;
import org.apache.arrow.vector.types.pojo.Schema;

/** A scan as an Arrow reader. Its batches hold no dictionaries. */
final class ScanReader extends ArrowReader {
  private final ArrowBridge bridge;
  private final Scan scan;
  private long bytesRead;

  ScanReader(ArrowBridge bridge, Scan scan, BufferAllocator allocator) {
    super(allocator);
    this.bridge = bridge;
    this.scan = scan;
  }

  @Override
  protected Schema readSchema() {
    try (ArrowSchema schema = ArrowSchema.allocateNew(allocator)) {
      bridge.exportSchema(scan, schema.memoryAddress());
      return Data.importSchema(allocator, schema, null);
    }
  }

  @Override
  public boolean loadNextBatch() throws IOException {
    VectorSchemaRoot root = getVectorSchemaRoot();
    root.clear(); // First, so that the scan can reuse the last batch's memory.
    try (ArrowArray array = ArrowArray.allocateNew(allocator)) {
      boolean filled = bridge.exportNext(scan, array.memoryAddress());
      if (filled) {
        Data.importIntoVectorSchemaRoot(allocator, array, root, null);
      }
      bytesRead = scan.counters().bytesRead();
      return filled;
    }
  }

  @Override
  public long bytesRead() {
    return bytesRead;
  }

  @Override
  protected void closeReadSource() {
    scan.close();
  }
}
