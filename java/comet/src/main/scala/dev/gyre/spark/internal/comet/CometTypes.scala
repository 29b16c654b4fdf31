package dev.gyre.spark.internal.comet

import dev.gyre.spark.internal.shim.SparkInternals
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.types._

/** The types that Comet takes, and whose Arrow buffers it lays out as a scan does. */
private object CometTypes {

  /** Comet's plans are protocol buffers, whose parser gives up on deep ones. */
  private val MaxDepth = 16

  def takes(dataType: DataType, depth: Int = 0): Boolean = depth <= MaxDepth && (dataType match {
    case BooleanType | ByteType | ShortType | IntegerType | LongType | FloatType | DoubleType |
        _: DecimalType | StringType | BinaryType | DateType | TimestampType | TimestampNTZType =>
      true
    case StructType(fields) =>
      val names = fields.map(_.name)
      names.nonEmpty && names.distinct.length == names.length && !names.exists(
        _.contains('\u0000')
      ) &&
      fields.forall(field => takes(field.dataType, depth + 1))
    case ArrayType(element, _) => takes(element, depth + 1)
    case MapType(key, value, _) => takes(key, depth + 2) && takes(value, depth + 2)
    case _ => false
  })

  /** Comet's kernels expect that of every nested field. */
  def allowingNulls(dataType: DataType): DataType =
    SparkInternals.asNullable(new StructType().add("", dataType)).head.dataType

  /** The columns of the stream. Comet goes by their positions, so the names need only differ. */
  def columns(output: Seq[Attribute]): StructType =
    StructType(output.zipWithIndex.map { case (column, index) =>
      StructField(s"col_$index", allowingNulls(column.dataType))
    })
}
