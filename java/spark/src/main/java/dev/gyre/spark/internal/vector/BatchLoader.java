package dev.gyre.spark.internal.vector;

import dev.gyre.Batch;
import java.util.List;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Shows each batch of one scan to Spark, through one reused {@link ColumnarBatch}. */
public final class BatchLoader {
  private final Batch scanned;
  private final ColumnLoader[] columns;

  /** Only for top-level strings: Spark reaches a nested vector through its parent, which stays. */
  private final @Nullable SharedStringVector[] sharedStrings;

  private final ColumnVector[] vectors;
  private final ColumnarBatch loaded;

  /**
   * The batch's columns must have the types that {@link SparkTypes#toRequested} gives for these.
   */
  public BatchLoader(List<DataType> types, Batch scanned) {
    this.scanned = scanned;
    columns = new ColumnLoader[types.size()];
    sharedStrings = new SharedStringVector[columns.length];
    int next = 0;
    for (DataType type : types) {
      columns[next] = new ColumnLoader(type, scanned.column(next));
      sharedStrings[next++] = type instanceof StringType ? new SharedStringVector(type) : null;
    }
    vectors = new ColumnVector[columns.length];
    loaded = new ColumnarBatch(vectors);
  }

  /** Returns the scan's current rows. They are valid until it moves on. */
  public ColumnarBatch load() {
    for (int i = 0; i < vectors.length; i++) {
      VortexColumnVector vector = columns[i].load();
      SharedStringVector shared = sharedStrings[i];
      vectors[i] =
          shared != null && shared.adopt(scanned.column(i)) ? shared.withRowsOf(vector) : vector;
    }
    loaded.setNumRows(scanned.rowCount());
    return loaded;
  }
}
