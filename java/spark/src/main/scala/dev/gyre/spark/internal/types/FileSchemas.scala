package dev.gyre.spark.internal.types

import java.nio.charset.StandardCharsets.UTF_8

import scala.util.Try

import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.shim.SparkInternals
import dev.gyre.{DType, VortexFile}
import org.apache.spark.sql.types.{DataType, StructType}

/** The Spark schema of one file, and what a file must store to have a given one. */
private[internal] object FileSchemas {

  /** The user metadata in which a file keeps what its own types cannot say, such as a collation. */
  private val StoredSchemaKey = "spark.schema"

  def of(file: VortexFile, nanosAsLong: Boolean): StructType = {
    val own = toSpark(columnsOf(file.schema), nanosAsLong)
    val stored = Option(file.metadata(StoredSchemaKey).orElse(null)).flatMap { json =>
      // It may name a class that is not here, or have been copied to a file with other columns.
      Try(DataType.fromJson(new String(json, UTF_8)).asInstanceOf[StructType])
        .filter(schema => textAsBinary(SparkTypes.toVortex(schema)) == textAsBinary(file.schema))
        .toOption
    }
    stored.fold(own)(SparkInternals.asNullable)
  }

  /** A scan reads a file whose root is no struct as one column of this name. */
  private def columnsOf(root: DType): DType.Struct = root match {
    case table: DType.Struct => table
    case bare => DType.struct(Seq(DType.field("value", bare)).asJava)
  }

  private def toSpark(columns: DType.Struct, nanosAsLong: Boolean) =
    StructType(columns.fields.asScala.map(SparkTypes.toSpark(_, nanosAsLong)).toSeq)

  /** The user metadata that a file needs in order to read back with this schema. */
  def metadataFor(schema: StructType): Map[String, Array[Byte]] = {
    val mayBeStored = textAsBinary(SparkTypes.toVortex(schema)).asInstanceOf[DType.Struct]
    if (toSpark(mayBeStored, nanosAsLong = false) == SparkInternals.asNullable(schema)) Map.empty
    else Map(StoredSchemaKey -> schema.json.getBytes(UTF_8))
  }

  /** A string column is stored as binary if one of its values turns out not to be UTF-8. */
  private def textAsBinary(dtype: DType): DType = (dtype match {
    case _: DType.Utf8 => DType.binary
    case list: DType.ListOf => DType.list(textAsBinary(list.element))
    case map: DType.MapOf => DType.map(textAsBinary(map.key), textAsBinary(map.value))
    case struct: DType.Struct =>
      DType.struct(
        struct.fields.asScala.map(f => DType.field(f.name, textAsBinary(f.`type`))).asJava
      )
    case other => other
  }).withNullable(dtype.nullable)
}
