package dev.gyre.spark.internal.files

import dev.gyre.ReadField
import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.types.{NativeValues, SparkTypes}
import org.apache.spark.sql.types.{DataType, LongType, StructField}

/**
 * One column of the batches that a scan hands to Spark: where it comes from, and its type there.
 */
private[internal] final case class OutputColumn(field: ReadField, dataType: DataType)

private[internal] object OutputColumn {
  def constant(name: String, dataType: DataType, value: Any): OutputColumn = OutputColumn(
    ReadField
      .constant(name, SparkTypes.toRequested(dataType), NativeValues.toConstant(value, dataType)),
    dataType
  )

  def rowIndex(name: String): OutputColumn = OutputColumn(ReadField.position(name), LongType)

  /** A struct, never null, of other columns. */
  def group(struct: StructField, fields: Seq[OutputColumn]): OutputColumn =
    OutputColumn(ReadField.group(struct.name, fields.map(_.field).asJava), struct.dataType)
}
