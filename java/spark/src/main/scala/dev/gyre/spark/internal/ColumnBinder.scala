package dev.gyre.spark.internal

import scala.collection.mutable

import dev.gyre.spark.internal.Converters._
import dev.gyre.{DType, Projection}
import org.apache.spark.sql.types._

/** Matches output columns to one file by name: what to scan, and how to load what comes back. */
private[internal] final class ColumnBinder(schema: FileSchema, columns: Seq[OutputColumn]) {
  import ColumnBinder._

  private val root = new Fields(schema.columns, prune = true)
  private var wantsPositions = false

  val loader: BatchLoader = new BatchLoader(columns.map(output).asJava)

  def positions: Boolean = wantsPositions

  def projection: Projection = if (schema.isTable) root.projection else Projection.ALL

  private def output(column: OutputColumn): ColumnLoader = column match {
    case OutputColumn.Constant(dataType, value) => ColumnLoader.constant(dataType, value)
    case OutputColumn.Group(dataType, fields) =>
      ColumnLoader.group(dataType, fields.map(output).asJava)
    case OutputColumn.Presence(field) => ColumnLoader.presence(output(OutputColumn.Stored(field)))
    case OutputColumn.RowIndex =>
      wantsPositions = true
      ColumnLoader.positions()
    case OutputColumn.Stored(field) =>
      val found =
        if (schema.isTable)
          root.bind(field.name, field).map { case (slot, values) => values.inColumn(slot) }
        else {
          val bare = schema.columns.fields.get(0).`type`
          schema
            .find(schema.columns, field.name)
            .map(_ => bind(field.name, field.dataType, bare, prune = false).loader)
        }
      found.getOrElse(ColumnLoader.constant(field.dataType, schema.absentValue(field.name)))
  }

  /** @param prune whether the scan can leave out fields here, which moves those that remain */
  private def bind(path: String, dataType: DataType, stored: DType, prune: Boolean): Binding = {
    val pruneInside = prune && (stored.storage eq stored)
    def list(array: ArrayType, element: DType) = {
      val elements = bind(s"$path.element", array.elementType, element, pruneInside)
      Binding(ColumnLoader.list(array, elements.loader), elements.projection)
    }
    (SparkTypes.sqlType(dataType), stored.storage) match {
      case (struct: StructType, storage: DType.Struct) =>
        val fields = new Fields(storage, pruneInside)
        val children = struct.map { field =>
          fields
            .bind(s"$path.${field.name}", field)
            .fold(ColumnLoader.constant(field.dataType, null)) { case (slot, values) =>
              values.inField(slot)
            }
        }
        Binding(ColumnLoader.struct(struct, children.asJava), fields.projection)
      case (array: ArrayType, storage: DType.ListOf) => list(array, storage.element)
      case (array: ArrayType, storage: DType.FixedSizeList) => list(array, storage.element)
      case (map: MapType, storage: DType.MapOf) =>
        val keys = bind(s"$path.key", map.keyType, storage.key, prune = false)
        val values = bind(s"$path.value", map.valueType, storage.value, pruneInside)
        Binding(ColumnLoader.map(map, keys.loader, values.loader), values.projection)
      case (leaf, _) => Binding(ColumnLoader.of(path, leaf, stored), Projection.ALL)
    }
  }

  /** The fields that are read of one struct, each once however often it is used. */
  private final class Fields(struct: DType.Struct, prune: Boolean) {
    private val slots = mutable.Map.empty[Int, Int]
    private val chosen = Projection.builder()

    /** The field's place in the scanned struct and its loader, or nothing if the file lacks it. */
    def bind(path: String, field: StructField): Option[(Int, ColumnLoader)] =
      schema.find(struct, field.name).map { position =>
        val binding =
          ColumnBinder.this.bind(path, field.dataType, struct.fields.get(position).`type`, prune)
        if (!slots.contains(position)) {
          chosen.add(position, binding.projection)
          slots(position) = if (prune) slots.size else position
        }
        (slots(position), binding.loader)
      }

    def projection: Projection = if (prune) chosen.build() else Projection.ALL
  }
}

private object ColumnBinder {
  private final case class Binding(loader: ColumnLoader, projection: Projection)
}
