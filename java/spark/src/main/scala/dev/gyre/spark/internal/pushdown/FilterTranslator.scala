package dev.gyre.spark.internal.pushdown

import dev.gyre.Filter
import dev.gyre.Filter.Op
import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.types.NativeValues
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types._

/** A native filter that keeps every row that a condition keeps and, if `exact`, no other. */
private[gyre] final case class Translation(filter: Filter, exact: Boolean)

/** A column, or a field inside structs, that a condition tests. */
private[gyre] final case class Operand(column: Attribute, path: Seq[String], dataType: DataType)

private[gyre] object Operand {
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

/**
 * Translates Catalyst conditions into native filters on a read schema that has the named columns.
 * It looks at no file: each scan makes the filter exact for its own.
 */
private[gyre] final class FilterTranslator private (columns: Set[String]) extends PredicateHelper {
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
      case among: AmongKeys => rowsWhere(among.asInSet, truth, depth)
      case _: And => combine(splitConjunctivePredicates(condition), all = truth)
      case _: Or => combine(splitDisjunctivePredicates(condition), all = !truth)
      case Literal(value, BooleanType) =>
        Translation(if (value == truth) Filter.TRUE else Filter.FALSE, exact = true)
      // What a null is in an empty list depends on a setting, but it is never true.
      case InSet(_, values) if values.isEmpty =>
        if (truth) Translation(Filter.FALSE, exact = true) else Unknown
      case _ =>
        test(condition).fold(Unknown) { filter =>
          Translation(if (truth) filter else filter.not(), exact = true)
        }
    }
  }

  private def test(condition: Expression): Option[Filter] = Some(condition).collect {
    case IsNull(Column(column)) => column.isNull
    case IsNotNull(Column(column)) => column.isNotNull
    case IsNaN(Comparable(column, _)) => column.isNotNull.and(column.isNaN)
    case Comparable(column, BooleanType) => column.equalTo(native(Literal(true)))

    case Comparison(op, Comparable(column, _), value: Literal) => column.compare(op, native(value))
    case Comparison(op, value: Literal, Comparable(column, _)) =>
      column.compare(mirror(op), native(value))
    // Columns of two types are compared exactly too, but more slowly than Spark does it.
    case Comparison(op, Comparable(left, one), Comparable(right, other)) if one == other =>
      left.compare(op, right)

    case In(Comparable(column, _), list) if list.nonEmpty && list.forall(_.isInstanceOf[Literal]) =>
      column.in(list.map(value => native(value.asInstanceOf[Literal])).asJava)
    case InSet(tested @ Comparable(column, _), values) =>
      column.in(values.toSeq.map(NativeValues.toLiteral(_, tested.dataType)).asJava)

    case StartsWith(Comparable(column, _), Needle(text)) => column.startsWith(native(text))
    case EndsWith(Comparable(column, _), Needle(text)) => column.endsWith(native(text))
    case Contains(Comparable(column, _), Needle(text)) => column.contains(native(text))
    // To Spark's LIKE, the replacement character equals any bytes that are not UTF-8.
    case Like(Comparable(column, _), Needle(pattern), escape)
        if isValidLike(pattern.toString, escape) && !pattern.toString.contains('\uFFFD') =>
      column.like(pattern.toString, escape)
  }

  private def known(expression: Expression): Option[Operand] =
    Operand.unapply(expression).filter(operand => columns(operand.column.name))

  private object Column {
    def unapply(expression: Expression): Option[Filter.Column] =
      known(expression).map(operand => Filter.column(operand.path.asJava))
  }

  /** A column that the scan orders as Spark does, and its type before any cast. */
  private object Comparable {
    def unapply(expression: Expression): Option[(Filter.Column, DataType)] = known(expression)
      .filter(operand => NativeValues.hasLiterals(operand.dataType))
      .map(operand => (Filter.column(operand.path.asJava), operand.dataType))
  }
}

private[gyre] object FilterTranslator {

  /** Well below the nesting that the native scan accepts. */
  private val MaxDepth = 20

  private val Unknown = Translation(Filter.TRUE, exact = false)

  def forSchema(columns: StructType): FilterTranslator = new FilterTranslator(columns.names.toSet)

  private def native(value: Literal) = NativeValues.toLiteral(value.value, value.dataType)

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

  private[pushdown] object Comparison {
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
}
