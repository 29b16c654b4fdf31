package dev.gyre;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * An aggregate function. Those of an expression skip its nulls, and all but a count are null for a
 * group with no values. For a mean, divide a sum by a count. Immutable.
 */
public final class Measure implements Serializable {
  /** The number of rows. */
  public static final Measure ROWS = new Measure(Function.ROWS, null);

  private static final long serialVersionUID = 1;

  private enum Function {
    ROWS,
    COUNT,
    SUM,
    WRAPPING_SUM,
    MIN,
    MAX
  }

  private final Function function;
  private final @Nullable Expression operand;

  private Measure(Function function, @Nullable Expression operand) {
    this.function = function;
    this.operand = operand;
  }

  private static Measure of(Function function, Expression values) {
    return new Measure(function, requireNonNull(values, "values"));
  }

  /** Returns the number of values, which may be of any type. */
  public static Measure count(Expression values) {
    return of(Function.COUNT, values);
  }

  /**
   * Returns the sum: an {@code i64}, an {@code f64}, or a decimal with ten more digits, up to 38.
   * An exact sum that does not fit at any row is an {@link ArithmeticException}.
   */
  public static Measure sum(Expression values) {
    return of(Function.SUM, values);
  }

  /** Returns the sum of integers as Java's {@code long} would have it, wrapping around. */
  public static Measure wrappingSum(Expression values) {
    return of(Function.WRAPPING_SUM, values);
  }

  /** Returns the least value. NaN is above all other floats, and text compares by its bytes. */
  public static Measure min(Expression values) {
    return of(Function.MIN, values);
  }

  /** Returns the greatest value, in the order of {@link #min}. */
  public static Measure max(Expression values) {
    return of(Function.MAX, values);
  }

  void encode(Wire.Out out) {
    out.tag(function);
    if (operand != null) {
      operand.encode(out);
    }
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Measure that
        && function == that.function
        && Objects.equals(operand, that.operand);
  }

  @Override
  public int hashCode() {
    return Objects.hash(function.name(), operand);
  }
}
