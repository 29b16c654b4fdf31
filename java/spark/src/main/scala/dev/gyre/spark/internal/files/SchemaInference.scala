package dev.gyre.spark.internal.files

import java.io.FileNotFoundException
import java.nio.charset.StandardCharsets.UTF_8

import scala.util.Try
import scala.util.control.NonFatal

import dev.gyre.spark.internal.settings.VortexOptions
import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.shim.{SparkInternals, SparkShim}
import dev.gyre.spark.internal.types.{SchemaMerger, SparkTypes}
import dev.gyre.{DType, VortexFile}
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, Path}
import org.apache.spark.SparkException
import org.apache.spark.internal.Logging
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.types.{DataType, StructType}
import org.apache.spark.util.SerializableConfiguration

/** Finds the schema of a table that was given none. */
private[internal] object SchemaInference extends Logging {

  /** The user metadata in which a file keeps what its own types cannot say, such as a collation. */
  private val StoredSchemaKey = "spark.schema"

  def infer(
      spark: SparkSession,
      parameters: Map[String, String],
      files: Seq[FileStatus]
  ): Option[StructType] = {
    val options = VortexOptions(spark, parameters)
    val conf = spark.sessionState.newHadoopConfWithOptions(VortexOptions.asWritten(parameters))
    val inOrder =
      files.filter(_.getLen > 0).map(file => (file.getPath.toString, file.getLen)).sorted
    if (!options.mergeSchema) schemas(inOrder.iterator, options, conf).find(_ => true)
    else {
      val merger =
        new SchemaMerger(spark.sessionState.conf.caseSensitiveAnalysis, options.nanosAsLong)
      val sharedConf = new SerializableConfiguration(conf)
      val tasks = inOrder.length.min(spark.sparkContext.defaultParallelism).max(1)
      val merged = SparkShim.withSettingsInTasks(
        spark,
        () =>
          spark.sparkContext
            .parallelize(inOrder, tasks)
            .mapPartitions(
              schemas(_, options, sharedConf.value).reduceOption(merger.merge).iterator
            )
            .collect()
      )
      merged.reduceOption(merger.merge)
    }
  }

  private def schemas(
      files: Iterator[(String, Long)],
      options: VortexOptions,
      conf: Configuration
  ): Iterator[StructType] = {
    val skips = options.fileSource
    files.flatMap { case (path, length) =>
      try Some(FileAccess.using(new Path(path), length, conf)(schemaOf(_, options.nanosAsLong)))
      catch {
        case NonFatal(failure) =>
          val skipped =
            if (failure.isInstanceOf[FileNotFoundException]) skips.ignoreMissingFiles
            else skips.ignoreCorruptFiles && ReadContext.isDamage(failure)
          if (!skipped)
            throw new SparkException(
              s"Cannot read the schema of $path: ${failure.getMessage}",
              failure
            )
          logWarning(s"Skipped the schema of $path", failure)
          None
      }
    }
  }

  private def schemaOf(file: VortexFile, nanosAsLong: Boolean): StructType = {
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
