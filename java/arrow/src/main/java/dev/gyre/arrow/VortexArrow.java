package dev.gyre.arrow;

import dev.gyre.DType;
import dev.gyre.Scan;
import dev.gyre.VortexWriter;
import dev.gyre.WriteSummary;
import dev.gyre.internal.ArrowBridge;
import java.io.IOException;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.ArrowSchema;
import org.apache.arrow.c.Data;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.ipc.ArrowReader;

/** Reads Vortex files as Arrow and writes them from it. Buffers cross JNI by their addresses. */
public final class VortexArrow {
  private static final ArrowBridge BRIDGE = ArrowBridge.load();

  private VortexArrow() {}

  /**
   * Returns the rest of a scan as Arrow batches. Closing the reader closes the scan. A batch's
   * buffers count as Gyre's native memory until Arrow releases them, which may be later.
   *
   * @throws IllegalArgumentException if the scan asks for row positions, which closes it
   */
  public static ArrowReader reader(Scan scan, BufferAllocator allocator) {
    if (BRIDGE.hasPositions(scan)) {
      scan.close();
      throw new IllegalArgumentException(
          "An Arrow batch has no place for row positions. Leave out positions(true), or read the"
              + " scan with next() and Batch.position");
    }
    return new ScanReader(BRIDGE, scan, allocator);
  }

  /** Returns the schema with which to create a writer for this reader's batches. */
  public static DType schema(ArrowReader source, BufferAllocator allocator) throws IOException {
    try (ArrowSchema schema = ArrowSchema.allocateNew(allocator)) {
      Data.exportSchema(allocator, source.getVectorSchemaRoot().getSchema(), source, schema);
      try {
        return BRIDGE.importSchema(schema.memoryAddress());
      } finally {
        schema.release();
      }
    }
  }

  /** Writes all of the reader's remaining batches, and finishes the file. */
  public static WriteSummary write(
      ArrowReader source, VortexWriter writer, BufferAllocator allocator) throws IOException {
    VectorSchemaRoot root = source.getVectorSchemaRoot();
    while (source.loadNextBatch()) {
      for (FieldVector vector : root.getFieldVectors()) {
        BufferBounds.check(vector, source);
      }
      try (ArrowSchema schema = ArrowSchema.allocateNew(allocator);
          ArrowArray array = ArrowArray.allocateNew(allocator)) {
        Data.exportVectorSchemaRoot(allocator, root, source, array, schema);
        try {
          BRIDGE.write(writer, schema.memoryAddress(), array.memoryAddress());
        } finally {
          // Releasing a struct that the native side has taken does nothing.
          array.release();
          schema.release();
        }
      }
    }
    return writer.finish();
  }
}
