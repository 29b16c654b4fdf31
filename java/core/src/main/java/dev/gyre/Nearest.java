package dev.gyre;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;

/**
 * An exact search for the rows whose vectors are nearest to one, in 32-bit arithmetic. Immutable.
 *
 * <p>Of rows that tie, the first win. A row has no score, and never wins, if its vector is null or
 * holds a null, or if the score would be NaN, as the cosine with a vector of zeros is. A row whose
 * vector has another length is an {@link IllegalArgumentException}.
 */
public final class Nearest {
  /** What makes two vectors near. */
  public enum Metric {
    /** The least Euclidean distance. */
    L2,
    /** The greatest cosine similarity. */
    COSINE,
    /** The greatest inner product. */
    INNER_PRODUCT
  }

  private final String column;
  private final byte[] query;
  private final Metric metric;
  private final int k;
  private final boolean keepsContenders;

  private Nearest(String column, byte[] query, Metric metric, int k, boolean keepsContenders) {
    this.column = requireNonNull(column, "column");
    this.query = query;
    this.metric = requireNonNull(metric, "metric");
    this.k = (int) Checks.notNegative(k, "The number of neighbours");
    this.keepsContenders = keepsContenders;
  }

  /**
   * Returns the search for the {@code k} best rows.
   *
   * @param column a top-level column of lists of floats, which need not be among those read
   */
  public static Nearest of(String column, float[] query, Metric metric, int k) {
    ByteBuffer bytes = ByteBuffer.allocate(Math.multiplyExact(query.length, Float.BYTES));
    bytes.asFloatBuffer().put(query);
    return new Nearest(column, bytes.array(), metric, k, false);
  }

  /**
   * For an engine that ranks the rows of a scan again by its own rules: also gives each row that
   * another order of additions could put among the best, and each row that has no score or a vector
   * of another length.
   */
  public Nearest withContenders() {
    return new Nearest(column, query, metric, k, true);
  }

  Wire.Out encode(Wire.Out out) {
    return out.text(column).bytes(query).tag(metric).number(k).flag(keepsContenders);
  }
}
