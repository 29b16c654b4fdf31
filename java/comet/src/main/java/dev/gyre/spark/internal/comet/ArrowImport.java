package dev.gyre.spark.internal.comet;

import dev.gyre.CorruptFileException;
import dev.gyre.Scan;
import dev.gyre.internal.ArrowBridge;
import java.io.IOException;
import org.apache.arrow.c.ArrowArray;
import org.apache.arrow.c.Data;
import org.apache.comet.package$;
import org.apache.comet.shaded.arrow.memory.BufferAllocator;
import org.apache.comet.shaded.arrow.vector.VectorSchemaRoot;
import org.apache.comet.shaded.arrow.vector.complex.StructVector;
import org.apache.comet.shaded.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/**
 * Points Comet's vectors at the native buffers of each batch of a scan. Arrow counts references to
 * them, so a batch is freed by whichever thread lets go of it last, even after the scan's end.
 */
final class ArrowImport implements AutoCloseable {
  private static final ArrowBridge BRIDGE = ArrowBridge.load();
  private static final BufferAllocator ALLOCATOR = package$.MODULE$.CometArrowImportAllocator();

  private final Scan scan;
  private final Schema schema;
  private final StructVector rows = StructVector.empty("", ALLOCATOR);
  private boolean closed;

  /** The columns must pass {@code CometTypes}: an array of Arrow's C interface has no types. */
  ArrowImport(Scan scan, StructType columns) {
    this.scan = scan;
    schema = CometCalls.arrowSchema(columns);
    rows.initializeChildrenFromFields(schema.getFields());
  }

  /** Lets the scan take this many bytes beyond those that are in use now. */
  void renewBudget(long bytes) {
    BRIDGE.renewBudget(scan, bytes);
  }

  /** Returns null at the end. */
  @Nullable ColumnarBatch next() throws IOException {
    letGo(); // First, so that the scan can reuse the last batch's memory.
    try (ArrowArray array = ArrowArray.allocateNew(ALLOCATOR)) {
      return BRIDGE.exportNext(scan, array.memoryAddress()) ? adopt(array) : null;
    } catch (CorruptFileException e) {
      if (!String.valueOf(e.getMessage()).contains("not valid UTF-8")) {
        throw e;
      }
      // The file is sound, so ignoreCorruptFiles must not skip it.
      throw new UnsupportedOperationException(
          "Comet would alter a string that is not UTF-8. Run this query with"
              + " spark.comet.enabled=false. "
              + e.getMessage());
    }
  }

  private synchronized ColumnarBatch adopt(ArrowArray array) {
    if (closed) {
      array.release();
      throw new IllegalStateException("The reader is closed");
    }
    Data.importIntoVector(ALLOCATOR, array, rows, null);
    return new ArrowBatch(
        new VectorSchemaRoot(schema, rows.getChildrenFromFields(), rows.getValueCount()));
  }

  private synchronized void letGo() {
    rows.clear();
  }

  @Override
  public synchronized void close() {
    closed = true;
    rows.close();
  }
}
