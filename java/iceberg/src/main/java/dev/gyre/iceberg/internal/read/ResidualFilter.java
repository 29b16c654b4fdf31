package dev.gyre.iceberg.internal.read;

import dev.gyre.Filter;
import dev.gyre.Literal;
import dev.gyre.iceberg.internal.schema.ValueForm;
import dev.gyre.iceberg.internal.schema.VortexTypes;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.And;
import org.apache.iceberg.expressions.Binder;
import org.apache.iceberg.expressions.BoundPredicate;
import org.apache.iceberg.expressions.BoundReference;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.Expression.Operation;
import org.apache.iceberg.expressions.Expressions;
import org.apache.iceberg.expressions.Or;
import org.apache.iceberg.types.Type;

/**
 * Turns a task's residual into a scan filter, under SQL's float rules, that drops no row which the
 * engine would keep.
 *
 * <p>The engine filters again, by its own rules, and the reader cannot tell which those are. In
 * Iceberg's, null is below every value and -0.0 below 0.0; in SQL's, null matches nothing and the
 * zeros are equal. So NOT is pushed into the leaves, and a leaf keeps what either rule keeps.
 */
final class ResidualFilter {
  private static final Set<Operation> TRUE_FOR_NULL =
      Set.of(
          Operation.IS_NULL,
          Operation.NOT_NAN,
          Operation.LT,
          Operation.LT_EQ,
          Operation.NOT_EQ,
          Operation.NOT_IN,
          Operation.NOT_STARTS_WITH);

  /** Keeps well under the depth that a {@link Filter} allows. What lies deeper is not pushed. */
  private static final int MAX_DEPTH = 100;

  private final ValueForm form;

  /** The names that lead to each field that the scan can test. */
  private final Map<Integer, List<String>> paths;

  /** Fields whose nulls another conjunct drops, so that their tests can stay plain ranges. */
  private final Set<Integer> neverNull = new HashSet<>();

  private ResidualFilter(Schema schema, ValueForm form) {
    this.form = form;
    paths = VortexTypes.leafPaths(schema.asStruct());
    paths.remove(MetadataColumns.IS_DELETED.fieldId()); // Iceberg sets it after the scan.
  }

  static Filter of(Expression residual, Schema schema, boolean caseSensitive, ValueForm form) {
    Expression positive = Expressions.rewriteNot(residual);
    Expression bound =
        Binder.isBound(positive)
            ? positive
            : Binder.bind(schema.asStruct(), positive, caseSensitive);
    ResidualFilter translator = new ResidualFilter(schema, form);
    translator.collectNeverNull(bound);
    return translator.translate(bound, 0);
  }

  private void collectNeverNull(Expression expression) {
    if (expression instanceof And and) {
      collectNeverNull(and.left());
      collectNeverNull(and.right());
    } else if (expression instanceof BoundPredicate<?> predicate
        && predicate.term() instanceof BoundReference<?> column
        && !TRUE_FOR_NULL.contains(predicate.op())) {
      neverNull.add(column.fieldId());
    }
  }

  private Filter translate(Expression expression, int depth) {
    if (depth > MAX_DEPTH) {
      return Filter.TRUE;
    } else if (expression instanceof And and) {
      return operand(and, and.left(), depth).and(operand(and, and.right(), depth));
    } else if (expression instanceof Or or) {
      Filter left = operand(or, or.left(), depth);
      Filter right = operand(or, or.right(), depth);
      return left.equals(Filter.TRUE) || right.equals(Filter.TRUE) ? Filter.TRUE : left.or(right);
    } else if (expression instanceof BoundPredicate<?> predicate) {
      return leaf(predicate);
    }
    return expression.op() == Operation.FALSE ? Filter.FALSE : Filter.TRUE;
  }

  /** A chain of one operator becomes one flat node. */
  private Filter operand(Expression parent, Expression operand, int depth) {
    return translate(operand, operand.op() == parent.op() ? depth : depth + 1);
  }

  private Filter leaf(BoundPredicate<?> predicate) {
    if (!(predicate.term() instanceof BoundReference<?> reference) || !isPortable(predicate)) {
      return Filter.TRUE;
    }
    List<String> path = paths.get(reference.fieldId());
    if (path == null) {
      return Filter.TRUE;
    }
    Filter.Column column = Filter.column(path);
    Filter test = test(column, predicate);
    boolean addsNulls =
        TRUE_FOR_NULL.contains(predicate.op())
            && predicate.op() != Operation.IS_NULL
            && !neverNull.contains(reference.fieldId())
            && !test.equals(Filter.TRUE);
    return addsNulls ? test.or(column.isNull()) : test;
  }

  /** Whether Iceberg, the engine and the scan agree on what the predicate's values mean. */
  private static boolean isPortable(BoundPredicate<?> predicate) {
    Type.TypeID type = predicate.term().type().typeId();
    if (predicate.isUnaryPredicate()) {
      return true;
    } else if (type == Type.TypeID.UUID) {
      // Iceberg orders UUIDs as signed numbers, and Spark compares them as text.
      return predicate.op() == Operation.EQ || predicate.op() == Operation.IN;
    } else if (type == Type.TypeID.STRING) {
      return values(predicate).stream().allMatch(text -> isExactText((CharSequence) text));
    }
    return type != Type.TypeID.GEOMETRY && type != Type.TypeID.GEOGRAPHY;
  }

  /**
   * Bytes that are not UTF-8 arrive from Spark as U+FFFD, and half a surrogate pair has no UTF-8.
   */
  private static boolean isExactText(CharSequence text) {
    return text.codePoints()
        .noneMatch(c -> c == 0xFFFD || Character.getType(c) == Character.SURROGATE);
  }

  private static Collection<?> values(BoundPredicate<?> predicate) {
    if (predicate.isSetPredicate()) {
      return predicate.asSetPredicate().literalSet();
    }
    return predicate.isLiteralPredicate()
        ? List.of(predicate.asLiteralPredicate().literal().value())
        : List.of();
  }

  private Filter test(Filter.Column column, BoundPredicate<?> predicate) {
    Type type = predicate.term().type();
    // Under Iceberg's rules each zero differs from the other, so no zero may exclude rows.
    boolean excludes = predicate.op() == Operation.NOT_EQ || predicate.op() == Operation.NOT_IN;
    List<Literal> values =
        values(predicate).stream()
            .filter(value -> !(excludes && isZero(value)))
            .map(value -> form.literal(type, value))
            .toList();
    return switch (predicate.op()) {
      case IS_NULL -> column.isNull();
      case NOT_NULL -> column.isNotNull();
      case IS_NAN -> column.isNaN();
      case NOT_NAN -> column.isNaN().not();
      case EQ -> column.equalTo(values.get(0));
      case IN -> column.in(values);
      case NOT_EQ -> values.isEmpty() ? Filter.TRUE : column.compare(Filter.Op.NE, values.get(0));
      case NOT_IN -> values.isEmpty() ? Filter.TRUE : column.in(values).not();
      case LT_EQ -> column.compare(Filter.Op.LE, values.get(0));
      case GT_EQ -> column.compare(Filter.Op.GE, values.get(0));
      case LT -> column.compare(is(values, 0.0) ? Filter.Op.LE : Filter.Op.LT, values.get(0));
      case GT -> column.compare(is(values, -0.0) ? Filter.Op.GE : Filter.Op.GT, values.get(0));
      case STARTS_WITH -> column.startsWith(values.get(0));
      case NOT_STARTS_WITH -> column.startsWith(values.get(0)).not();
      default -> Filter.TRUE;
    };
  }

  private static boolean is(List<Literal> values, double signedZero) {
    return values.get(0).equals(Literal.of(signedZero));
  }

  private static boolean isZero(Object value) {
    return (value instanceof Float || value instanceof Double)
        && ((Number) value).doubleValue() == 0;
  }
}
