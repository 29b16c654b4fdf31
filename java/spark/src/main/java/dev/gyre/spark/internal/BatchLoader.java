package dev.gyre.spark.internal;

import dev.gyre.Batch;
import java.util.List;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Shows each batch of a scan to Spark, through one reused {@link ColumnarBatch}. */
public final class BatchLoader {
  private final List<ColumnLoader> columns;
  private final ColumnarBatch loaded;

  /** Each column gets the batch's root; see {@link ColumnLoader#inColumn(int)}. */
  public BatchLoader(List<ColumnLoader> columns) {
    this.columns = List.copyOf(columns);
    loaded =
        new ColumnarBatch(columns.stream().map(ColumnLoader::vector).toArray(ColumnVector[]::new));
  }

  /** Returns the rows of the batch. They are valid until the scan moves on. */
  public ColumnarBatch load(Batch batch) {
    for (ColumnLoader column : columns) {
      column.load(batch, batch.root());
    }
    loaded.setNumRows(batch.rowCount());
    return loaded;
  }
}
