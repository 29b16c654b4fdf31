package dev.gyre.spark.internal.pushdown

import java.time.{Instant, LocalDate}

import scala.util.Try

import dev.gyre.spark.internal.types.NativeValues
import org.apache.spark.sql.catalyst.CatalystTypeConverters
import org.apache.spark.sql.catalyst.analysis.UnresolvedAttribute
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.DateTimeUtils
import org.apache.spark.sql.sources
import org.apache.spark.sql.types.StructType

/** Turns V1's filters back into the expressions that they came from. */
private[internal] object SourceFilters {

  // V1 passes values through java.sql.Date and Timestamp, whose calendar moves some before 1901.
  private val FirstSafeDay = DateTimeUtils.localDateToDays(LocalDate.of(1901, 1, 1))
  private val FirstSafeMicros = DateTimeUtils.instantToMicros(Instant.parse("1901-01-01T00:00:00Z"))

  def toCatalyst(filter: sources.Filter, schema: StructType): Option[Expression] = {
    def both(left: sources.Filter, right: sources.Filter)(
        make: (Expression, Expression) => Expression
    ) =
      toCatalyst(left, schema).flatMap(l => toCatalyst(right, schema).map(make(l, _)))

    def test(name: String, value: Any)(make: (Expression, Expression) => Expression) =
      column(name, schema).flatMap(column => literal(value, column).map(make(column, _)))

    filter match {
      case sources.And(left, right) => both(left, right)(And)
      case sources.Or(left, right) => both(left, right)(Or)
      case sources.Not(child) => toCatalyst(child, schema).map(Not)
      case sources.IsNull(name) => column(name, schema).map(IsNull)
      case sources.IsNotNull(name) => column(name, schema).map(IsNotNull)
      case sources.EqualTo(name, value) => test(name, value)(EqualTo)
      case sources.EqualNullSafe(name, value) => test(name, value)(EqualNullSafe)
      case sources.LessThan(name, value) => test(name, value)(LessThan)
      case sources.LessThanOrEqual(name, value) => test(name, value)(LessThanOrEqual)
      case sources.GreaterThan(name, value) => test(name, value)(GreaterThan)
      case sources.GreaterThanOrEqual(name, value) => test(name, value)(GreaterThanOrEqual)
      case sources.StringStartsWith(name, text) => searched(text).flatMap(test(name, _)(StartsWith))
      case sources.StringEndsWith(name, text) => searched(text).flatMap(test(name, _)(EndsWith))
      case sources.StringContains(name, text) => searched(text).flatMap(test(name, _)(Contains))
      case sources.In(name, values) =>
        column(name, schema).flatMap { column =>
          val literals = values.toSeq.flatMap(literal(_, column))
          if (literals.length == values.length) Some(In(column, literals)) else None
        }
      case _ => None
    }
  }

  /** Bytes that were not UTF-8 have become U+FFFD on their way through a Java string. */
  private def searched(text: String): Option[String] = Some(text).filterNot(_.contains('\uFFFD'))

  private def column(name: String, schema: StructType): Option[Expression] = {
    // Spark quotes names only for the sources that it is told take nested fields, so a name that
    // means one column when quoted and another when not cannot be used.
    val readings = Seq(Seq(name)) ++ Try(UnresolvedAttribute.parseAttributeName(name)).toOption
    Some(readings.distinct.flatMap(field(_, schema))).collect { case Seq(only) => only }
  }

  private def field(path: Seq[String], schema: StructType): Option[Expression] = {
    val top: Option[Expression] =
      schema
        .find(_.name == path.head)
        .map(field => AttributeReference(field.name, field.dataType)())
    path.tail.foldLeft(top) { (parent, child) =>
      parent.flatMap { struct =>
        Some(struct.dataType).collect {
          case fields: StructType if fields.names.contains(child) =>
            GetStructField(struct, fields.fieldIndex(child))
        }
      }
    }
  }

  private def literal(value: Any, column: Expression): Option[Expression] = {
    val intact = value match {
      case date: java.sql.Date => DateTimeUtils.fromJavaDate(date) >= FirstSafeDay
      case time: java.sql.Timestamp => DateTimeUtils.fromJavaTimestamp(time) >= FirstSafeMicros
      case text: String => searched(text).isDefined
      case _ => true
    }
    Some(column.dataType).filter(intact && NativeValues.hasLiterals(_)).map { dataType =>
      Literal(CatalystTypeConverters.createToCatalystConverter(dataType)(value), dataType)
    }
  }
}
