package dev.gyre.spark.internal

import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.types.{DataType, StructField, StructType}

/** One column of the batches that a scan hands to Spark. */
private[internal] sealed trait OutputColumn extends Serializable

private[internal] object OutputColumn {

  /** A data column, with the nested fields that the query uses. */
  final case class Stored(field: StructField) extends OutputColumn

  /** 1 where a data column has a value and 0 where it is null. */
  final case class Presence(field: StructField) extends OutputColumn

  final case class Constant(dataType: DataType, value: Any) extends OutputColumn

  /** A struct, never null, of other output columns. */
  final case class Group(dataType: StructType, fields: Seq[OutputColumn]) extends OutputColumn

  case object RowIndex extends OutputColumn

  def partition(schema: StructType, split: PartitionedFile, ordinal: Int): Constant =
    Constant(schema(ordinal).dataType, split.partitionValues.get(ordinal, schema(ordinal).dataType))
}
