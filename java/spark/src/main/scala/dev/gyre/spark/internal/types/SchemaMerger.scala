package dev.gyre.spark.internal.types

import java.util.Locale

import scala.collection.mutable

import dev.gyre.spark.internal.shim.{SparkInternals, TimeShim}
import org.apache.spark.SparkException
import org.apache.spark.sql.types._

/** Merges the schemas of two files as Spark does, and also widens numbers. */
private[internal] final class SchemaMerger(caseSensitive: Boolean, nanosAsLong: Boolean)
    extends Serializable {
  def merge(left: StructType, right: StructType): StructType = mergeFields("", left, right)

  private def mergeFields(prefix: String, left: StructType, right: StructType): StructType = {
    def key(field: StructField) =
      if (caseSensitive) field.name else field.name.toLowerCase(Locale.ROOT)
    val unmatched = mutable.Map(right.map(field => key(field) -> field): _*)
    val shared = left.map { field =>
      unmatched.remove(key(field)).fold(field) { other =>
        field.copy(dataType = mergeTypes(prefix + field.name, field.dataType, other.dataType))
      }
    }
    StructType(shared ++ right.filter(field => unmatched.contains(key(field))))
  }

  private def mergeTypes(path: String, left: DataType, right: DataType): DataType =
    (left, right) match {
      case _ if left == right => left
      case (a: StructType, b: StructType) => mergeFields(s"$path.", a, b)
      case (a: ArrayType, b: ArrayType) =>
        ArrayType(mergeTypes(s"$path.element", a.elementType, b.elementType))
      case (a: MapType, b: MapType) =>
        MapType(
          mergeTypes(s"$path.key", a.keyType, b.keyType),
          mergeTypes(s"$path.value", a.valueType, b.valueType)
        )
      case _ => widen(left, right).orElse(widen(right, left)).getOrElse(bySpark(path, left, right))
    }

  private val integerDigits =
    Map[DataType, Int](ByteType -> 3, ShortType -> 5, IntegerType -> 10, LongType -> 19)

  /** A type that holds every value of both. */
  private def widen(a: DataType, b: DataType): Option[DataType] = (a, b) match {
    case (NullType, _) | (DateType, TimestampNTZType) => Some(b)
    // A scan gives a time of any unit as nanoseconds when it is read as BIGINT.
    case (LongType, TimestampType | TimestampNTZType) if nanosAsLong => Some(a)
    case (LongType, _) if nanosAsLong && TimeShim.isTime(b) => Some(a)
    case (ByteType | ShortType | IntegerType | FloatType, FloatType | DoubleType) =>
      Some(DoubleType)
    case _ if integerDigits.contains(a) && integerDigits.contains(b) =>
      Some(Seq(a, b).maxBy(integerDigits))
    case (_, _: DecimalType) if integerDigits.contains(a) =>
      widen(DecimalType(integerDigits(a), 0), b)
    case (x: DecimalType, y: DecimalType) =>
      val scale = x.scale.max(y.scale)
      val precision = (x.precision - x.scale).max(y.precision - y.scale) + scale
      if (precision <= DecimalType.MAX_PRECISION) Some(DecimalType(precision, scale)) else None
    case _ => None
  }

  private def bySpark(path: String, left: DataType, right: DataType): DataType =
    try
      SparkInternals
        .merge(new StructType().add(path, left), new StructType().add(path, right))
        .head
        .dataType
    catch {
      case cause: SparkException =>
        throw new SparkException(
          s"Cannot merge column '$path': no type holds both ${left.sql} and ${right.sql}",
          cause
        )
    }
}
