package dev.gyre.spark.internal.files

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.execution.datasources.{FileFormat, PartitionedFile}
import org.apache.spark.sql.types.{LongType, StructField, StructType}

/** The hidden column `_metadata`, with the same fields as for Parquet. */
private[internal] object FileMetadata {
  private val RowIndex = "row_index"

  /** The name under which V1 asks for the row index among the data columns. */
  val RowIndexColumn = "_tmp_metadata_row_index"

  val Fields: Seq[StructField] = FileFormat.BASE_METADATA_FIELDS :+
    FileSourceGeneratedMetadataStructField(RowIndex, RowIndexColumn, LongType, nullable = false)

  /** The column with the fields that a query uses. */
  def column(struct: StructField, file: PartitionedFile): OutputColumn = OutputColumn.group(
    struct,
    struct.dataType.asInstanceOf[StructType].map { field =>
      if (field.name == RowIndex) OutputColumn.rowIndex(RowIndex)
      else OutputColumn.constant(field.name, field.dataType, constant(field.name, file))
    }
  )

  /** Whether a condition on `_metadata` alone has one answer for all rows of a split. */
  def decidesSplits(condition: Expression): Boolean = condition match {
    case field @ GetStructField(_: Attribute, _, _) => field.extractFieldName != RowIndex
    case _: Attribute => false
    case other => other.children.forall(decidesSplits)
  }

  /** Tests splits for conditions that pass [[decidesSplits]]. */
  def splitTest(conditions: Seq[Expression]): PartitionedFile => Boolean =
    conditions.reduceOption(And).fold((_: PartitionedFile) => true) { condition =>
      val fields = FileFormat.BASE_METADATA_FIELDS.map(_.name)
      val test = Predicate.createInterpreted(condition.transform {
        case field @ GetStructField(_: Attribute, _, _) =>
          BoundReference(fields.indexOf(field.extractFieldName), field.dataType, nullable = false)
      })
      file => test.eval(InternalRow.fromSeq(fields.map(constant(_, file))))
    }

  private def constant(name: String, file: PartitionedFile): Any =
    Literal(FileFormat.BASE_METADATA_EXTRACTORS(name)(file)).value
}
