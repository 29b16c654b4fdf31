package dev.gyre.spark.internal.files

import dev.gyre.ReadSchema.LetterCase
import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.types.{NativeValues, SparkTypes}
import dev.gyre.{Constant, ReadField, ReadSchema}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.util.ResolveDefaultColumns
import org.apache.spark.sql.types.{StructField, StructType}

/** The columns of a table of plain files, as the fields that a scan of one of them asks for. */
private[internal] final class TableColumns(
    dataSchema: StructType,
    partitionSchema: StructType,
    caseSensitive: Boolean
) extends Serializable {

  /** What a column reads as in a file that lacks it, unless that is null. */
  private val defaults: Map[String, Constant] = dataSchema
    .zip(ResolveDefaultColumns.getExistenceDefaultValues(dataSchema))
    .collect {
      case (field, value) if value != null =>
        field.name -> NativeValues.toConstant(value, field.dataType)
    }
    .toMap

  private val partitionOrdinals = partitionSchema.names.zipWithIndex.toMap

  val all: StructType =
    StructType(dataSchema.filterNot(f => partitionOrdinals.contains(f.name)) ++ partitionSchema)

  /** A partition column, or a data column with the nested fields that `field` has. */
  def column(field: StructField, partitionValues: InternalRow): OutputColumn =
    partitionOrdinals.get(field.name) match {
      case Some(ordinal) =>
        OutputColumn.constant(
          field.name,
          field.dataType,
          partitionValues.get(ordinal, field.dataType)
        )
      case None =>
        val stored = ReadField.stored(field.name, SparkTypes.toRequested(field.dataType))
        OutputColumn(defaults.get(field.name).fold(stored)(stored.withDefault), field.dataType)
    }

  /** The schema that hands over `output`, and lets filters test the whole of the named columns. */
  def schema(
      output: Seq[OutputColumn],
      tested: Set[String],
      partitionValues: InternalRow
  ): ReadSchema =
    ReadSchema
      .of(output.map(_.field).asJava)
      .withTested(all.filter(f => tested(f.name)).map(column(_, partitionValues).field).asJava)
      .withLetterCase(if (caseSensitive) LetterCase.EXACT else LetterCase.IGNORED)
}
