package dev.gyre;

import static java.util.Objects.requireNonNull;

import java.io.Serializable;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;

/**
 * A value for each row of a scan, to group by or to total. Immutable.
 *
 * <p>Integers and decimals are exact. Arithmetic on integers gives an {@code i64}, a division or
 * any float gives an {@code f64}, and all else gives a decimal of 38 digits with the scale that
 * loses nothing. A result that does not fit is an {@link ArithmeticException}, unless no total
 * depends on it. Types are checked when an {@link Aggregator} is made.
 */
public final class Expression implements Serializable {
  /** Far above real use, and low enough that walking an expression cannot overflow a stack. */
  static final int MAX_DEPTH = 128;

  private static final long serialVersionUID = 1;

  /** A part of a date in the proleptic Gregorian calendar. */
  public enum DatePart {
    YEAR,
    QUARTER,
    MONTH,
    DAY_OF_MONTH,
    /** From 1 for Monday to 7. */
    DAY_OF_WEEK
  }

  private enum Node {
    COLUMN,
    CONSTANT,
    ARITHMETIC,
    CAST,
    UNSCALED,
    ROUND_DOWN,
    DATE_PART,
    IF,
    COALESCE,
    TEST,
    COMPARE,
    IS_NULL,
    NOT,
    AND,
    OR
  }

  private enum Operator {
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    DIVIDE_OR_NULL,
    REMAINDER
  }

  /** The whole tree as the native side reads it: the operands, and then the node. */
  private final byte[] message;

  private final int depth;

  private Expression(Wire.Out node, Expression... operands) {
    Wire.Out out = new Wire.Out();
    out.list(List.of(operands), operand -> operand.encode(out));
    message = out.raw(node.toBytes()).toBytes();
    depth = 1 + Arrays.stream(operands).mapToInt(operand -> operand.depth).max().orElse(0);
    Checks.argument(
        depth <= MAX_DEPTH, "The expression is nested deeper than the limit of %s", MAX_DEPTH);
  }

  private static Wire.Out node(Node kind) {
    return new Wire.Out().tag(kind);
  }

  void encode(Wire.Out out) {
    out.raw(message);
  }

  /** Names a column, or with more names a field inside structs. */
  public static Expression column(String... path) {
    return column(List.of(path));
  }

  /** Names a column or a nested field, as {@link #column(String...)} does. */
  public static Expression column(List<String> path) {
    Wire.Out out = node(Node.COLUMN);
    return new Expression(out.list(path, out::text));
  }

  /** Returns a constant, which must be exactly a value of the type, or null. */
  public static Expression constant(Literal value, DType type) {
    return new Expression(node(Node.CONSTANT).literal(value).type(type));
  }

  /** Returns a constant {@code i64}. */
  public static Expression constant(long value) {
    return constant(Literal.of(value), DType.i64());
  }

  /** Returns a constant decimal. */
  public static Expression constant(BigDecimal value) {
    BigDecimal plain = value.setScale(Math.max(0, value.scale()));
    int precision = Math.max(plain.precision(), plain.scale());
    return constant(Literal.of(plain), DType.decimal(precision, plain.scale()));
  }

  /**
   * Returns whether a filter is true, which is never null. It tests the scan's own columns, and
   * cannot name a {@link KeySet}.
   */
  public static Expression test(Filter filter) {
    Checks.argument(!filter.namesKeySet(), "An expression cannot hold a key set: %s", filter);
    return new Expression(node(Node.TEST).filter(filter));
  }

  /** Returns {@code then} where a boolean is true, and else another value of the same type. */
  public static Expression when(Expression condition, Expression then, Expression otherwise) {
    return new Expression(node(Node.IF), condition, then, otherwise);
  }

  /** Compares two numbers, or two values of one type, in any way but the null-safe one. */
  public Expression compare(Filter.Op op, Expression other) {
    return new Expression(node(Node.COMPARE).tag(op), this, other);
  }

  /** Returns whether this is null. */
  public Expression isNull() {
    return new Expression(node(Node.IS_NULL), this);
  }

  /** Returns NOT this boolean, which is null where this is. */
  public Expression not() {
    return new Expression(node(Node.NOT), this);
  }

  /** Returns this boolean AND the other, in three-valued logic. */
  public Expression and(Expression other) {
    return new Expression(node(Node.AND), this, other);
  }

  /** Returns this boolean OR the other, in three-valued logic. */
  public Expression or(Expression other) {
    return new Expression(node(Node.OR), this, other);
  }

  /** Returns this unless it is null, and else the other, which has the same type. */
  public Expression orElse(Expression other) {
    return new Expression(node(Node.COALESCE), this, other);
  }

  /** Returns {@code this + other}. */
  public Expression plus(Expression other) {
    return arithmetic(Operator.ADD, other);
  }

  /** Returns {@code this - other}. */
  public Expression minus(Expression other) {
    return arithmetic(Operator.SUBTRACT, other);
  }

  /** Returns {@code this * other}. */
  public Expression times(Expression other) {
    return arithmetic(Operator.MULTIPLY, other);
  }

  /** Returns {@code this / other} in floats. A zero divisor is an error. */
  public Expression dividedBy(Expression other) {
    return arithmetic(Operator.DIVIDE, other);
  }

  /** Returns {@code this / other} in floats, or null for a zero divisor. */
  public Expression dividedByOrNull(Expression other) {
    return arithmetic(Operator.DIVIDE_OR_NULL, other);
  }

  /** Returns {@code this % other} of integers or decimals, with the sign of this. */
  public Expression remainder(Expression other) {
    return arithmetic(Operator.REMAINDER, other);
  }

  private Expression arithmetic(Operator operator, Expression other) {
    return new Expression(node(Node.ARITHMETIC).tag(operator), this, other);
  }

  /**
   * Returns a number or boolean as another type of number. Lost decimal places round half away from
   * zero. A float can only become a float.
   */
  public Expression cast(DType type) {
    return new Expression(node(Node.CAST).type(type), this);
  }

  /**
   * Returns a decimal's digits without its point, or a time's count of ticks, as an {@code i64}.
   */
  public Expression unscaled() {
    return new Expression(node(Node.UNSCALED), this);
  }

  /** Rounds an integer, or the ticks of a date or time, down to a multiple of a positive step. */
  public Expression roundDown(long step) {
    return new Expression(node(Node.ROUND_DOWN).number(Checks.positive(step, "The step")), this);
  }

  /** Returns a part of a date, as an {@code i32}. */
  public Expression part(DatePart part) {
    return new Expression(node(Node.DATE_PART).tag(requireNonNull(part, "part")), this);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Expression that && Arrays.equals(message, that.message);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(message);
  }
}
