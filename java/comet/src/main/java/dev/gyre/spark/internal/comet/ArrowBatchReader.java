package dev.gyre.spark.internal.comet;

import java.io.IOException;
import org.apache.comet.shaded.arrow.memory.BufferAllocator;
import org.apache.comet.shaded.arrow.vector.VectorSchemaRoot;
import org.apache.comet.shaded.arrow.vector.ipc.ArrowReader;
import org.apache.comet.shaded.arrow.vector.types.pojo.Schema;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.collection.Iterator;

/** A task's batches as the reader that Comet makes an Arrow C stream of. It owns none of them. */
final class ArrowBatchReader extends ArrowReader {
  private final StructType columns;
  private final Iterator<ColumnarBatch> batches;
  private @Nullable VectorSchemaRoot current;

  ArrowBatchReader(Object allocator, StructType columns, Iterator<ColumnarBatch> batches) {
    super((BufferAllocator) allocator);
    this.columns = columns;
    this.batches = batches;
  }

  @Override
  public boolean loadNextBatch() {
    current = batches.hasNext() ? ((ArrowBatch) batches.next()).vectors : null;
    return current != null;
  }

  @Override
  public VectorSchemaRoot getVectorSchemaRoot() throws IOException {
    return current != null ? current : super.getVectorSchemaRoot();
  }

  @Override
  protected Schema readSchema() {
    return CometCalls.arrowSchema(columns);
  }

  @Override
  public long bytesRead() {
    return 0; // The scan reports them to Spark itself.
  }

  @Override
  protected void closeReadSource() {} // Spark closes the scan when the task ends.
}
