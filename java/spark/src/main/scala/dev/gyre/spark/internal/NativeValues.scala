package dev.gyre.spark.internal

import scala.util.Try

import dev.gyre.{DType, Literal, TimeUnit}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/** How the values that Spark sees in a column relate to those that the native scan compares. */
private[internal] sealed trait Fit

private[internal] object Fit {

  /** They are the same values. */
  case object Exact extends Fit

  /** Spark sees them rounded down to a multiple of `step`, in the unit that its type counts. */
  final case class Floored(step: Long) extends Fit

  /** They may order differently, as a collated string or the text of a UUID does. */
  case object Unrelated extends Fit
}

/** Carries single values between Spark's internal form and native literals. */
private[internal] object NativeValues {

  /** Whether some file column can be compared natively with values of this type. */
  def hasLiterals(dataType: DataType): Boolean =
    fit(dataType, SparkTypes.toVortex(dataType, true)) == Fit.Exact

  def fit(dataType: DataType, stored: DType): Fit = {
    def is(id: String) = SparkTypes.isExtension(stored, id)
    def exactIf(same: Boolean) = if (same) Fit.Exact else Fit.Unrelated
    def flooredIf(unit: TimeUnit, step: Long) =
      if (SparkTypes.timeUnit(stored).orElse(null) == unit) Fit.Floored(step) else Fit.Exact

    (dataType, stored) match {
      case (BooleanType, _: DType.Bool) | (BinaryType, _: DType.Binary) => Fit.Exact
      case (FloatType | DoubleType, number: DType.Primitive) => exactIf(number.`type`.isFloat)
      case (
            _: NumericType | _: YearMonthIntervalType | _: DayTimeIntervalType,
            _: DType.Primitive | _: DType.Decimal
          ) =>
        Fit.Exact
      case (_: StringType, _: DType.Utf8) => exactIf(SparkShim.isBytewiseString(dataType))
      case (DateType, _) if is(DType.Extension.DATE) => flooredIf(TimeUnit.MILLISECONDS, 1)
      case (TimestampType | TimestampNTZType, _) if is(DType.Extension.TIMESTAMP) =>
        flooredIf(TimeUnit.NANOSECONDS, 1)
      case (LongType, _) if is(DType.Extension.TIMESTAMP) => Fit.Exact
      case _ if TimeShim.isTime(dataType) && is(DType.Extension.TIME) =>
        flooredIf(TimeUnit.NANOSECONDS, 1000)
      case _ => Fit.Unrelated
    }
  }

  /** The literal with which to compare a column whose fit is not `Unrelated`. */
  def toLiteral(value: Any, dataType: DataType, stored: DType): Literal = value match {
    case null => Literal.NULL
    case flag: Boolean => Literal.of(flag)
    case number: Float => Literal.of(number.toDouble)
    case number: Double => Literal.of(number)
    case number: Decimal => Literal.of(number.toJavaBigDecimal)
    case text: UTF8String => Literal.utf8(text.getBytes)
    case bytes: Array[Byte] => Literal.of(bytes)
    case _ =>
      val count = value.asInstanceOf[Number].longValue
      dataType match {
        case DateType => Literal.date(count, TimeUnit.DAYS)
        case TimestampType | TimestampNTZType => Literal.timestamp(count, TimeUnit.MICROSECONDS)
        case _ if TimeShim.isTime(dataType) => Literal.time(count, TimeUnit.NANOSECONDS)
        case _ if SparkTypes.isExtension(stored, DType.Extension.TIMESTAMP) =>
          Literal.timestamp(count, SparkTypes.timeUnit(stored).get)
        case _ => Literal.of(count)
      }
  }

  /**
   * What Spark would read for a bound of such a column, or nothing if its type cannot hold that.
   */
  def fromLiteral(bound: Literal, dataType: DataType): Option[Any] = Try[Any] {
    def in(unit: TimeUnit) = Conversions.convert(bound.asLong, bound.unit, unit)
    dataType match {
      case BooleanType => bound.asBoolean
      case ByteType => bound.asLong.toByte
      case ShortType => bound.asLong.toShort
      case IntegerType | _: YearMonthIntervalType => bound.asLong.toInt
      case LongType | _: DayTimeIntervalType => bound.asLong
      case FloatType => bound.asDouble.toFloat
      case DoubleType => bound.asDouble
      case decimal: DecimalType =>
        Decimal(BigDecimal.exact(bound.asDecimal), decimal.precision, decimal.scale)
      case _: StringType => UTF8String.fromBytes(bound.asBytes)
      case BinaryType => bound.asBytes
      case DateType => Math.toIntExact(in(TimeUnit.DAYS))
      case TimestampType | TimestampNTZType => in(TimeUnit.MICROSECONDS)
      case _ => in(TimeUnit.MICROSECONDS) * TimeUnit.MICROSECONDS.nanos
    }
  }.toOption
}
