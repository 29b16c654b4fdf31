package dev.gyre.spark.internal.pushdown

import dev.gyre.Expression.DatePart
import dev.gyre.Filter.Op
import dev.gyre.spark.internal.pushdown.FilterTranslator.Comparison
import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.shim.SparkInternals
import dev.gyre.spark.internal.types.{NativeValues, SparkTypes}
import dev.gyre.{Expression => Native}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types._

/**
 * Translates Catalyst expressions over the columns of a scan.
 *
 * A translation gives Spark's value or else fails its batch, which Spark then evaluates itself. So
 * none needs to know whether Spark would throw, wrap around or give null for an overflow.
 */
private[internal] final class ExpressionTranslator(columns: StructType) {
  import ExpressionTranslator._

  private val filters = FilterTranslator.forSchema(columns)

  def translate(expression: Expression): Option[Native] = nested(expression, depth = 0)

  /** A boolean that is true just where a condition is, if a filter can test that. */
  private def asFilter(test: Expression): Option[Native] =
    Some(filters.translate(test)).filter(_.exact).map(exact => Native.test(exact.filter))

  private def nested(expression: Expression, depth: Int): Option[Native] = {
    val dataType = expression.dataType
    def of(operand: Expression) = nested(operand, depth + 1)
    def typed(value: Native) = value.cast(SparkTypes.toRequested(dataType))
    def both(operator: BinaryArithmetic)(apply: (Native, Native) => Native) =
      if (!operator.children.forall(_.dataType.isInstanceOf[NumericType])) None
      else pair(operator.left, operator.right)(apply).map(typed)
    def choice(test: Expression, first: Expression, second: Expression) =
      for {
        isTrue <- asFilter(test).orElse(of(test))
        one <- of(first)
        other <- of(second)
      } yield Native.when(isTrue, one, other)
    def pair(left: Expression, right: Expression)(apply: (Native, Native) => Native) =
      for (one <- of(left); other <- of(right)) yield apply(one, other)

    expression match {
      case _ if depth > MaxDepth || !NativeValues.hasLiterals(dataType) => None
      case Field(field) => Some(Native.column(field.path.asJava))
      case _ if !isComputable(dataType) => None
      case literal: Literal => Some(constant(literal))

      case add: Add => both(add)(_.plus(_))
      case subtract: Subtract => both(subtract)(_.minus(_))
      case multiply: Multiply if multiply.children.map(scaleOf).sum.abs <= DecimalType.MAX_SCALE =>
        both(multiply)(_.times(_))
      case divide: Divide if dataType == DoubleType =>
        both(divide)(
          if (SparkInternals.failsOnZero(divide)) _.dividedBy(_) else _.dividedByOrNull(_)
        )
      case remainder: Remainder if isInteger(dataType) && isPositive(remainder.right) =>
        both(remainder)(_.remainder(_))
      case negation: UnaryMinus =>
        of(negation.child).map(value => typed(value.times(Native.constant(-1L))))
      case cast: Cast if isCastable(cast.child.dataType, dataType) => of(cast.child).map(typed)
      case UnscaledValue(decimal) => of(decimal).map(_.unscaled)

      case If(test, first, second) => choice(test, first, second)
      case CaseWhen(branches, otherwise) =>
        val rest =
          if (branches.length > 1) CaseWhen(branches.tail, otherwise)
          else otherwise.getOrElse(Literal(null, dataType))
        choice(branches.head._1, branches.head._2, rest)
      case Coalesce(Seq(only)) => of(only)
      case Coalesce(values) =>
        for (first <- of(values.head); rest <- of(Coalesce(values.tail))) yield first.orElse(rest)
      case test if dataType == BooleanType && Seq(test, Not(test)).forall(asFilter(_).isDefined) =>
        choice(test, Literal(true), If(Not(test), Literal(false), Literal(null, BooleanType)))
      case Comparison(op, left, right) if op != Op.NULL_SAFE_EQ && isComputable(left.dataType) =>
        pair(left, right)(_.compare(op, _))
      case In(value, list)
          if list.nonEmpty && list.length <= MostListed && list.forall(_.foldable) =>
        of(list.map(EqualTo(value, _): Expression).reduce(Or))
      case IsNull(value) => of(value).map(_.isNull)
      case IsNotNull(value) => of(value).map(_.isNull.not)
      case Not(test) => of(test).map(_.not)
      case And(left, right) => pair(left, right)(_.and(_))
      case Or(left, right) => pair(left, right)(_.or(_))

      case Year(date) => of(date).map(_.part(DatePart.YEAR))
      case Quarter(date) => of(date).map(_.part(DatePart.QUARTER))
      case Month(date) => of(date).map(_.part(DatePart.MONTH))
      case DayOfMonth(date) => of(date).map(_.part(DatePart.DAY_OF_MONTH))
      case WeekDay(date) =>
        of(date).map(day => typed(day.part(DatePart.DAY_OF_WEEK).minus(Native.constant(1L))))
      case DayOfWeek(date) =>
        val fromSunday = of(date).map(_.part(DatePart.DAY_OF_WEEK).remainder(Native.constant(7L)))
        fromSunday.map(day => typed(day.plus(Native.constant(1L))))
      case _ => None
    }
  }
}

private[internal] object ExpressionTranslator {

  /** Each level adds at most four to the native nesting, whose limit is 128. */
  private val MaxDepth = 28

  /** The most values of an `IN` on a computed value, each of which is one comparison. */
  private val MostListed = 10

  /** A column or a struct's field, with no cast around it. */
  object Field {
    def unapply(expression: Expression): Option[Operand] =
      if (expression.isInstanceOf[Cast]) None else Operand.unapply(expression)
  }

  private def constant(literal: Literal): Native = Native.constant(
    NativeValues.toLiteral(literal.value, literal.dataType),
    SparkTypes.toRequested(literal.dataType)
  )

  def isInteger(dataType: DataType): Boolean =
    Seq(ByteType, ShortType, IntegerType, LongType).contains(dataType)

  /** The types that every table hands over in one form, so that constants can stand beside them. */
  private def isComputable(dataType: DataType) = dataType match {
    case decimal: DecimalType => decimal.scale >= 0
    case _: NumericType | _: StringType | BooleanType | DateType => true
    case _ => false
  }

  private def isCastable(from: DataType, to: DataType) = (from, to) match {
    case (_: NumericType, DoubleType) | (_: DecimalType, _: DecimalType) => true
    // Others would be rounded twice, on their way through a double.
    case (ByteType | ShortType | IntegerType | DoubleType, FloatType) => true
    case (_, _: DecimalType) => isInteger(from)
    case (BooleanType, _) => isInteger(to)
    case _ => isInteger(from) && isInteger(to) && Cast.canUpCast(from, to)
  }

  private def scaleOf(value: Expression) = value.dataType match {
    case decimal: DecimalType => decimal.scale
    case _ => 0
  }

  private def isPositive(divisor: Expression) = divisor match {
    case Literal(value: Number, _) => value.longValue > 0
    case _ => false
  }
}
