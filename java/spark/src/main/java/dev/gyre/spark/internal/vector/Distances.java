package dev.gyre.spark.internal.vector;

import dev.gyre.Nearest;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.jspecify.annotations.Nullable;

/** The scores of two vectors, for the lines of Spark that have no functions for them. */
public final class Distances {
  private Distances() {}

  /**
   * Sums in doubles. The score is null if a vector holds a null, or if a cosine has no meaning.
   *
   * @param function the name that an error gives
   */
  public static @Nullable Float score(
      Nearest.Metric metric, String function, ArrayData left, ArrayData right) {
    int length = left.numElements();
    if (length != right.numElements()) {
      throw new IllegalArgumentException(
          "[VECTOR_DIMENSION_MISMATCH] %s needs vectors of one length, but got %s and %s numbers"
              .formatted(function, length, right.numElements()));
    }
    double sum = 0;
    double leftSquares = 0;
    double rightSquares = 0;
    for (int i = 0; i < length; i++) {
      if (left.isNullAt(i) || right.isNullAt(i)) {
        return null;
      }
      double a = left.getFloat(i);
      double b = right.getFloat(i);
      sum += metric == Nearest.Metric.L2 ? (a - b) * (a - b) : a * b;
      leftSquares += a * a;
      rightSquares += b * b;
    }
    double norms = Math.sqrt(leftSquares * rightSquares);
    return switch (metric) {
      case L2 -> (float) Math.sqrt(sum);
      case INNER_PRODUCT -> (float) sum;
      case COSINE -> norms == 0 ? null : Float.valueOf((float) (sum / norms));
    };
  }
}
