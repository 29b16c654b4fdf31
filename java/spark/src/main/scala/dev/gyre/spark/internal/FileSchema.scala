package dev.gyre.spark.internal

import java.util.{IdentityHashMap, Locale}

import dev.gyre.DType
import dev.gyre.spark.internal.Converters._
import org.apache.spark.sql.types.{ArrayType, MapType, StructType}

/**
 * One file's columns, found by name under Spark's rule for letter case.
 *
 * @param defaults
 *   for each of the table's data columns, what it reads as if the file lacks it
 */
private[internal] final class FileSchema(
    root: DType,
    caseSensitive: Boolean,
    defaults: Map[String, Any]
) {
  val columns: DType.Struct = FileSchema.columnsOf(root)

  /** False if the file is one bare column. */
  val isTable: Boolean = columns eq root

  private val positionsByName = new IdentityHashMap[DType.Struct, Map[String, Seq[Int]]]

  def find(struct: DType.Struct, name: String): Option[Int] = {
    val byName = positionsByName.computeIfAbsent(
      struct,
      _ => (0 until struct.fields.size).groupBy(position => fold(struct.fields.get(position).name))
    )
    byName.get(fold(name)).map { positions =>
      if (positions.length > 1) {
        val names = positions.map(struct.fields.get(_).name).mkString("'", "', '", "'")
        val advice =
          if (caseSensitive) "" else "; set spark.sql.caseSensitive=true to tell them apart"
        throw new IllegalArgumentException(
          s"The name '$name' matches several fields: $names$advice"
        )
      }
      positions.head
    }
  }

  private def fold(name: String) = if (caseSensitive) name else name.toLowerCase(Locale.ROOT)

  def absentValue(column: String): Any = defaults(column)

  /** Finds what a condition tests, and fails as reading it would if its type does not fit. */
  def locate(operand: Operand): OperandSource = {
    def descend(stored: DType, rest: Seq[String], path: Seq[String]): OperandSource =
      (stored.storage, rest.headOption) match {
        case (_: DType.Null, _) => OperandSource.Absent(null)
        case (_, None) =>
          SparkTypes.sqlType(operand.dataType) match {
            case _: StructType | _: ArrayType | _: MapType => // only ever tested for null
            case leaf => ColumnLoader.of(operand.path.mkString("."), leaf, stored)
          }
          OperandSource.InFile(if (isTable) path else path.tail, stored)
        // Native filters do not look into an extension.
        case (struct: DType.Struct, Some(name)) if struct eq stored =>
          find(struct, name).map(struct.fields.get(_)) match {
            case Some(field) => descend(field.`type`, rest.tail, path :+ field.name)
            case None => OperandSource.Absent(if (path.isEmpty) absentValue(name) else null)
          }
        case _ => OperandSource.Elsewhere
      }
    if (defaults.contains(operand.column.name)) descend(columns, operand.path, Vector.empty)
    else OperandSource.Elsewhere
  }
}

private[internal] object FileSchema {

  /** A file whose root is no struct has one column, named as in Spark's text source. */
  def columnsOf(root: DType): DType.Struct = root match {
    case table: DType.Struct => table
    case bare => DType.struct(Seq(DType.field("value", bare)).asJava)
  }
}
