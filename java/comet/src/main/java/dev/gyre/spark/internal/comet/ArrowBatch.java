package dev.gyre.spark.internal.comet;

import org.apache.comet.shaded.arrow.vector.VectorSchemaRoot;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Carries Arrow vectors through Spark's scan node, which only counts their rows. */
final class ArrowBatch extends ColumnarBatch {
  final VectorSchemaRoot vectors;

  ArrowBatch(VectorSchemaRoot vectors) {
    super(new ColumnVector[0], vectors.getRowCount());
    this.vectors = vectors;
  }
}
