package dev.gyre.spark.internal;

import dev.gyre.Batch;
import java.util.List;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Shows each batch of a scan to Spark, through one reused {@link ColumnarBatch}. */
public final class BatchLoader {
  private final List<ColumnLoader> columns;
  private final ColumnVector[] vectors;
  private final ColumnarBatch loaded;

  /** Each column gets the batch's root; see {@link ColumnLoader#inColumn(int)}. */
  public BatchLoader(List<ColumnLoader> columns) {
    this.columns = List.copyOf(columns);
    vectors = columns.stream().map(ColumnLoader::vector).toArray(ColumnVector[]::new);
    loaded = new ColumnarBatch(vectors);
  }

  /** Returns the rows of the batch. They are valid until the scan moves on. */
  public ColumnarBatch load(Batch batch) {
    for (int i = 0; i < vectors.length; i++) {
      columns.get(i).load(batch, batch.root());
      vectors[i] = columns.get(i).vector().forBatch();
    }
    loaded.setNumRows(batch.rowCount());
    return loaded;
  }
}
