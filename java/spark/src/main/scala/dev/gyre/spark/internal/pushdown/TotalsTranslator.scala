package dev.gyre.spark.internal.pushdown

import scala.collection.mutable

import dev.gyre.spark.internal.pushdown.ExpressionTranslator.{Field, isInteger}
import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.shim.{SparkShim, SumMode}
import dev.gyre.spark.internal.types.NativeValues
import dev.gyre.{Filter, Measure, Expression => Native}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate._
import org.apache.spark.sql.catalyst.optimizer.NormalizeNaNAndZero
import org.apache.spark.sql.catalyst.util.DateTimeConstants.MICROS_PER_DAY
import org.apache.spark.sql.catalyst.util.toPrettySQL
import org.apache.spark.sql.types._

/**
 * Collects the [[Totals]] for one of Spark's partial aggregates. For each of its keys and buffers,
 * it returns the expression that computes it from a row of those totals.
 *
 * @param input
 *   the columns of the scan, which are all that the expressions may name
 */
private[internal] final class TotalsTranslator(input: Seq[Attribute]) {
  private val translator =
    new ExpressionTranslator(StructType(input.map(c => StructField(c.name, c.dataType))))
  private val keys = mutable.LinkedHashMap.empty[Total[Native], AttributeReference]
  private val measures = mutable.LinkedHashMap.empty[Total[Measure], AttributeReference]

  def totals: Totals = Totals(keys.keys.toList, measures.keys.toList)

  /** The columns of [[totals]]. */
  def output: Seq[AttributeReference] = keys.values.toList ++ measures.values

  /** A key that the scan computes whole. */
  def key(value: Expression): Option[Expression] = {
    val native = value match {
      case KnownFloatingPointNormalized(NormalizeNaNAndZero(float)) => translator.translate(float)
      case _ if value.dataType == FloatType || value.dataType == DoubleType => None
      case _ => translator.translate(value)
    }
    native.map(add(keys, _, value, toPrettySQL(value)))
  }

  /**
   * Any other deterministic key, if it is a function of values that tend to repeat. The scan groups
   * by those, and Spark computes the key for each group, several of which may then share it.
   */
  def keyOfGroups(value: Expression): Option[Expression] = {
    val overGroups = value.transformDown {
      case function @ TimeGrid(timestamp @ Field(field), grid) =>
        function.mapChildren(c => if (c eq timestamp) stepOf(timestamp, field, grid) else c)
      case part @ Field(field) if tendsToRepeat(field.dataType) && !isOutput(field.column) =>
        key(part).getOrElse(part)
    }
    Some(overGroups).filter(_.references.forall(isOutput))
  }

  private def isOutput(column: Attribute) = keys.values.exists(_.exprId == column.exprId)

  private def tendsToRepeat(dataType: DataType) = SparkShim.isBytewiseString(dataType) ||
    Seq(BooleanType, ByteType, ShortType, IntegerType, DateType).contains(dataType)

  private def stepOf(timestamp: Expression, field: Operand, grid: TimeGrid): Expression = {
    val column = Native.column(field.path.asJava)
    val rounded = column.roundDown(grid.stepMicros)
    val regular =
      if (grid.isDaily) rounded.unscaled.minus(column.roundDown(MICROS_PER_DAY).unscaled)
      else rounded
    val step = grid.sinceMicros.fold(regular) { since =>
      val start = NativeValues.toLiteral(Long.box(since), field.dataType)
      val isEarly = Filter.column(field.path.asJava).lessThan(start)
      Native.when(Native.test(isEarly), column, rounded)
    }
    add(
      keys,
      step,
      timestamp,
      s"${toPrettySQL(timestamp)} in steps of ${grid.stepMicros / 1000000} s"
    )
  }

  /** The values of a function's buffer, in Spark's order. */
  def buffer(aggregate: AggregateExpression): Option[Seq[Expression]] = {
    def filtered(value: Expression) =
      aggregate.filter.fold(value)(If(_, value, Literal(null, value.dataType)))
    val function = aggregate.aggregateFunction
    lazy val sumType = function.aggBufferAttributes.head.dataType
    def orZero(sum: Expression) = Coalesce(Seq(sum, Literal.default(sumType)))

    function match {
      case Count(Seq(value)) => count(value, aggregate.filter).map(Seq(_))
      case Min(value) => extreme("min", Measure.min, filtered(value)).map(Seq(_))
      case Max(value) => extreme("max", Measure.max, filtered(value)).map(Seq(_))
      case total: Sum if SumMode(total) != EvalMode.TRY =>
        val wraps = SumMode(total) == EvalMode.LEGACY && sumType == LongType
        // A sum of decimals starts from zero, and has a flag that says whether it is empty.
        sum(filtered(total.child), sumType, wraps).map { sum =>
          if (sumType.isInstanceOf[DecimalType]) Seq(orZero(sum), IsNull(sum)) else Seq(sum)
        }
      case mean: Average =>
        for {
          sum <- sum(filtered(mean.child), sumType, wraps = false)
          count <- count(mean.child, aggregate.filter)
        } yield Seq(orZero(sum), count)
      case _ => None
    }
  }

  private def count(value: Expression, filter: Option[Expression]): Option[Expression] = {
    val isConstant = value.isInstanceOf[Literal] && !value.nullable
    val countable = value match {
      case _ if isConstant => Literal(true)
      case _ if NativeValues.hasLiterals(value.dataType) => value
      case _ => If(IsNull(value), Literal(null, BooleanType), Literal(true))
    }
    val counted = filter.fold(countable)(If(_, countable, Literal(null, countable.dataType)))
    if (isConstant && filter.isEmpty) Some(add(measures, Measure.ROWS, Literal(1L), "count(*)"))
    else measure("count", Measure.count, counted)(If(IsNull(counted), Literal(0L), Literal(1L)))
  }

  private def extreme(name: String, function: Native => Measure, value: Expression) =
    measure(name, function, value)(value)

  private def sum(value: Expression, sumType: DataType, wraps: Boolean): Option[Expression] = {
    val widened = Cast(value, sumType)
    val summed = value.dataType match {
      case _: DecimalType => Some(value)
      case integer if isInteger(integer) => Some(if (sumType == LongType) value else widened)
      case other => Some(value).filter(_ => other == FloatType || other == DoubleType)
    }
    summed.flatMap(measure("sum", if (wraps) Measure.wrappingSum else Measure.sum, _)(widened))
  }

  private def measure(name: String, function: Native => Measure, value: Expression)(
      ofOneRow: Expression
  ): Option[Expression] = translator
    .translate(value)
    .map(native => add(measures, function(native), ofOneRow, s"$name(${toPrettySQL(value)})"))

  /** Returns the attribute of a column, which is added unless there is an equal one. */
  private def add[N](
      columns: mutable.Map[Total[N], AttributeReference],
      native: N,
      ofOneRow: Expression,
      text: String
  ): Expression = columns.getOrElseUpdate(
    Total(native, BindReferences.bindReference(ofOneRow, input))(text),
    AttributeReference(text, ofOneRow.dataType)()
  )
}
