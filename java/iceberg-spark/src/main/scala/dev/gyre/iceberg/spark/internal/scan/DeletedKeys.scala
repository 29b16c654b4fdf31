package dev.gyre.iceberg.spark.internal.scan

import java.util.{ArrayList, HashSet}

import scala.collection.mutable

import dev.gyre.spark.internal.pushdown.{Conditions, PackedConditions}
import dev.gyre.spark.internal.scan.{FileRead, FileReader}
import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.{Filter, KeySet, ReadSchema, RowSet}
import org.apache.iceberg.formats.FormatModelRegistry
import org.apache.iceberg.io.FileIO
import org.apache.iceberg.spark.SparkSchemaUtil
import org.apache.iceberg.types.TypeUtil
import org.apache.iceberg.{DeleteFile, MetadataColumns, Schema}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.{LongType, StructType}

/** The keys of some equality deletes on the same columns. Rows are equal if their bytes are. */
private final class DeletedKeys(columns: Schema, rows: Iterator[UnsafeRow]) {
  private val types = SparkSchemaUtil.convert(columns)
  private val keys = new HashSet[UnsafeRow]
  rows.foreach(keys.add)

  /** Reads the key columns of some rows, and adds the positions of those that are deleted. */
  def addMatches(
      candidates: FileRead,
      readAs: Schema => ReadSchema,
      projection: Schema,
      deleted: RowSet.Builder
  ): Unit = {
    val sets = mutable.Buffer.empty[KeySet]
    val withPositions = new Schema((columns.columns.asScala :+ MetadataColumns.ROW_POSITION).asJava)
    val keyOf = UnsafeProjection.create(types)
    try
      FileReader.foreachRow(
        candidates.copy(
          schema = readAs(withPositions),
          types = types.map(_.dataType) :+ LongType,
          optionalFilter = candidates.optionalFilter.and(mayBeDeleted(projection, sets += _))
        )
      )(row => if (keys.contains(keyOf(row))) deleted.add(row.getLong(types.length)))
    finally sets.foreach(_.close())
  }

  /** A native test of each key column by itself, so that few other rows reach the JVM. */
  private def mayBeDeleted(projection: Schema, own: KeySet => Unit): Filter =
    Filter.allOf(valueLists.collect {
      // The filter finds its column by name, among those of the query first.
      case (column, values, hasNull)
          if Option(projection.asStruct.field(column.name)).forall(_ == column) =>
        val listed = values.unpack(own).optionalFilter
        if (hasNull) listed.or(Filter.column(List(column.name).asJava).isNull) else listed
    }.asJava)

  private lazy val valueLists = columns.columns.asScala.toList.zipWithIndex.collect {
    case (column, index) if column.`type`.isPrimitiveType =>
      val field = types(index)
      val values = keys.asScala.iterator.map(key => key.get(index, field.dataType): Any).toSet
      val listed = InSet(AttributeReference(field.name, field.dataType)(), values)
      (
        column,
        PackedConditions(Conditions(hints = Seq(listed)), StructType(Seq(field))),
        values(null)
      )
  }
}

private object DeletedKeys {
  def bytesPerKey(columns: Schema): Long = {
    val objects = 64L
    objects + columns.columns.asScala.map(TypeUtil.estimateSize(_)).sum
  }

  /** Reads a delete file of any format. */
  def read(io: FileIO, file: DeleteFile, columns: Schema): Seq[UnsafeRow] = {
    val keyOf = UnsafeProjection.create(SparkSchemaUtil.convert(columns))
    val rows = FormatModelRegistry
      .readBuilder[InternalRow, StructType](
        file.format,
        classOf[InternalRow],
        io.newInputFile(file)
      )
      .project(columns)
      .reuseContainers()
      .build()
    val keys = new ArrayList[UnsafeRow]
    try rows.forEach(row => keys.add(keyOf(row).copy()))
    finally rows.close()
    keys.asScala.toVector
  }
}
