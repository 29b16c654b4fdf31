package dev.gyre.spark.internal.vector;

import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.RowToColumnConverter;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Makes batches from rows that Spark has computed. */
public final class RowBatches {
  private RowBatches() {}

  /** Returns a new batch with a row of {@code schema} for each of {@code rows}. */
  public static ColumnarBatch map(
      ColumnarBatch rows, StructType schema, UnaryOperator<InternalRow> function) {
    OnHeapColumnVector[] vectors = OnHeapColumnVector.allocateColumns(rows.numRows(), schema);
    RowToColumnConverter converter = new RowToColumnConverter(schema);
    rows.rowIterator().forEachRemaining(row -> converter.convert(function.apply(row), vectors));
    return new ColumnarBatch(vectors, rows.numRows());
  }
}
