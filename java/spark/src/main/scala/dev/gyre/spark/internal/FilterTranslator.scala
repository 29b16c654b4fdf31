package dev.gyre.spark.internal

import dev.gyre.Filter.Op
import dev.gyre.spark.internal.Converters._
import dev.gyre.{DType, Filter}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types._

/** A native filter that keeps every row that a condition keeps and, if `exact`, no other. */
private[internal] final case class Translation(filter: Filter, exact: Boolean)

/** A column, or a field inside structs, that a condition tests. */
private[internal] final case class Operand(column: Attribute, path: Seq[String], dataType: DataType)

private[internal] object Operand {
  def unapply(expression: Expression): Option[Operand] = expression match {
    case column: Attribute => Some(Operand(column, Seq(column.name), column.dataType))
    case field @ GetStructField(Operand(parent), ordinal, _) =>
      Some(Operand(parent.column, parent.path :+ field.childSchema(ordinal).name, field.dataType))
    // Native comparisons are by exact value, so a cast that keeps every value changes nothing.
    case cast: Cast if keepsValues(cast.child.dataType, cast.dataType) => unapply(cast.child)
    case _ => None
  }

  private def keepsValues(from: DataType, to: DataType): Boolean = (from, to) match {
    case (FloatType, DoubleType) => true
    case (FloatType | DoubleType, _) | (_, FloatType | DoubleType) => false
    case (_: NumericType, _: NumericType) => Cast.canUpCast(from, to)
    case _ => false
  }
}

/** Where an operand's values come from in one file. */
private[internal] sealed trait OperandSource

private[internal] object OperandSource {
  final case class InFile(path: Seq[String], stored: DType) extends OperandSource

  /** The file lacks it, and every row reads as if the top-level column held `columnValue`. */
  final case class Absent(columnValue: Any) extends OperandSource

  /** It is no data column. */
  case object Elsewhere extends OperandSource
}

/** Translates Catalyst conditions into native filters. */
private[internal] final class FilterTranslator(locate: Operand => OperandSource)
    extends PredicateHelper {
  import FilterTranslator._

  def translate(condition: Expression): Translation = rowsWhere(condition, truth = true, depth = 0)

  /** NOT goes down to the tests, so that one that has no native form can keep every row. */
  private def rowsWhere(condition: Expression, truth: Boolean, depth: Int): Translation = {
    def combine(parts: Seq[Expression], all: Boolean) = {
      val translated = parts.map(rowsWhere(_, truth, depth + 1))
      val filters = translated.map(_.filter)
      val joined =
        if (all) Filter.allOf(filters.asJava)
        else if (filters.contains(Filter.TRUE)) Filter.TRUE
        else Filter.anyOf(filters.asJava)
      Translation(joined, translated.forall(_.exact))
    }
    condition match {
      case _ if depth > MaxDepth => Unknown
      case Not(inner) => rowsWhere(inner, !truth, depth)
      case _: And => combine(splitConjunctivePredicates(condition), all = truth)
      case _: Or => combine(splitDisjunctivePredicates(condition), all = !truth)
      case _ =>
        constant(condition)
          .map(value => if (value.contains(truth)) Filter.TRUE else Filter.FALSE)
          .orElse(test(condition).map(filter => if (truth) filter else filter.not()))
          .fold(Unknown)(Translation(_, exact = true))
    }
  }

  /** The answer of a test that reads nothing in this file; the inner `None` is SQL's null. */
  private def constant(condition: Expression): Option[Option[Any]] = {
    val filled = condition.transformDown { case expression @ Operand(operand) =>
      locate(operand) match {
        case OperandSource.Absent(value) =>
          expression.transform { case column: Attribute => Literal(value, column.dataType) }
        case _ => expression
      }
    }
    val known = (filled ne condition) || condition.isInstanceOf[Literal]
    if (known && isTest(condition) && filled.references.isEmpty) Some(Option(filled.eval()))
    else None
  }

  private def test(condition: Expression): Option[Filter] = condition match {
    case IsNull(Stored(column)) => Some(column.native.isNull)
    case IsNotNull(Stored(column)) => Some(column.native.isNotNull)
    case IsNaN(Comparable(column)) => Some(column.native.isNotNull.and(column.native.isNaN))
    case Comparable(column) if condition.dataType == BooleanType =>
      column.compare(Op.EQ, Literal(true))

    case Comparison(op, Comparable(column), value: Literal) => column.compare(op, value)
    case Comparison(op, value: Literal, Comparable(column)) => column.compare(mirror(op), value)
    case Comparison(op, Comparable(left), Comparable(right))
        if left.fit == Fit.Exact && left.stored.asNullable == right.stored.asNullable =>
      Some(left.native.compare(op, right.native))

    case In(tested @ Comparable(column), list) if list.forall(_.isInstanceOf[Literal]) =>
      column.in(list.map(_.eval()), tested.dataType)
    case InSet(tested @ Comparable(column), values) => column.in(values.toSeq, tested.dataType)

    case StartsWith(Comparable(column), Needle(text)) =>
      Some(column.native.startsWith(column.literal(text)))
    case EndsWith(Comparable(column), Needle(text)) =>
      Some(column.native.endsWith(column.literal(text)))
    case Contains(Comparable(column), Needle(text)) =>
      Some(column.native.contains(column.literal(text)))
    case Like(Comparable(column), Needle(pattern), escape)
        if isValidLike(pattern.toString, escape) =>
      Some(column.native.like(pattern.toString, escape))
    case _ => None
  }

  private object Stored {
    def unapply(expression: Expression): Option[FileColumn] =
      Operand.unapply(expression).flatMap { operand =>
        Some(locate(operand)).collect { case OperandSource.InFile(path, stored) =>
          FileColumn(Filter.column(path.asJava), stored, NativeValues.fit(operand.dataType, stored))
        }
      }
  }

  private object Comparable {
    def unapply(expression: Expression): Option[FileColumn] =
      Stored.unapply(expression).filter(_.fit != Fit.Unrelated)
  }
}

private[internal] object FilterTranslator {

  /** Well below the nesting that the native scan accepts. */
  private val MaxDepth = 20

  private val Unknown = Translation(Filter.TRUE, exact = false)

  /** Translates for the files that Spark writes with this schema, to see what is worth pushing. */
  def forSchema(dataSchema: StructType): FilterTranslator = {
    val names = dataSchema.names.toSet
    new FilterTranslator(operand =>
      if (!names(operand.column.name)) OperandSource.Elsewhere
      else OperandSource.InFile(operand.path, SparkTypes.toVortex(operand.dataType, true))
    )
  }

  /** Whether evaluating this on constants can neither fail nor differ from row to row. */
  private def isTest(condition: Expression): Boolean = {
    def isPlain(argument: Expression) =
      argument.isInstanceOf[Literal] || Operand.unapply(argument).isDefined
    condition match {
      case Like(_, Needle(pattern), escape) if !isValidLike(pattern.toString, escape) => false
      case _: IsNull | _: IsNotNull | _: IsNaN | _: BinaryComparison | _: In | _: InSet |
          _: StringPredicate | _: Like =>
        condition.children.forall(isPlain)
      case other => isPlain(other)
    }
  }

  /** Spark raises an error of its own for an escape that precedes an ordinary character. */
  private def isValidLike(pattern: String, escape: Char): Boolean = {
    val special = Set('%', '_', escape)
    val endsInEscape = pattern.foldLeft(Option(false)) {
      case (Some(true), next) => Some(false).filter(_ => special(next))
      case (state, next) => state.map(_ => next == escape)
    }
    special.size == 3 && !escape.isSurrogate && endsInEscape.contains(false)
  }

  private def mirror(op: Op): Op = op match {
    case Op.LT => Op.GT
    case Op.LE => Op.GE
    case Op.GT => Op.LT
    case Op.GE => Op.LE
    case symmetric => symmetric
  }

  private object Comparison {
    def unapply(condition: Expression): Option[(Op, Expression, Expression)] =
      Some(condition).collect {
        case EqualTo(left, right) => (Op.EQ, left, right)
        case EqualNullSafe(left, right) => (Op.NULL_SAFE_EQ, left, right)
        case LessThan(left, right) => (Op.LT, left, right)
        case LessThanOrEqual(left, right) => (Op.LE, left, right)
        case GreaterThan(left, right) => (Op.GT, left, right)
        case GreaterThanOrEqual(left, right) => (Op.GE, left, right)
      }
  }

  private object Needle {
    def unapply(expression: Expression): Option[Literal] =
      Some(expression).collect { case text: Literal if text.value != null => text }
  }

  private final case class FileColumn(native: Filter.Column, stored: DType, fit: Fit) {
    def literal(value: Literal): dev.gyre.Literal =
      NativeValues.toLiteral(value.value, value.dataType, stored)

    def compare(op: Op, value: Literal): Option[Filter] = (fit, value.value) match {
      case (Fit.Floored(step), count: Number) =>
        // The stored values that Spark sees as `value` are those from it up to the next step.
        Some(count.longValue + step).filter(_ > count.longValue).map { next =>
          val from = native.compare(Op.GE, literal(value))
          val until = native.lessThan(NativeValues.toLiteral(next, value.dataType, stored))
          op match {
            case Op.LT => from.not()
            case Op.GE => from
            case Op.LE => until
            case Op.GT => until.not()
            case Op.NULL_SAFE_EQ => native.isNotNull.and(from).and(until)
            case _ => from.and(until)
          }
        }
      case _ => Some(native.compare(op, literal(value)))
    }

    def in(values: Seq[Any], dataType: DataType): Option[Filter] =
      if (values.isEmpty || fit != Fit.Exact) None
      else Some(native.in(values.map(NativeValues.toLiteral(_, dataType, stored)).asJava))
  }
}
