package dev.gyre.spark.internal.files

import java.io.FileNotFoundException

import scala.util.control.NonFatal

import dev.gyre.spark.internal.settings.VortexOptions
import dev.gyre.spark.internal.shim.SparkShim
import dev.gyre.spark.internal.types.{FileSchemas, SchemaMerger}
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, Path}
import org.apache.spark.SparkException
import org.apache.spark.internal.Logging
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.types.StructType
import org.apache.spark.util.SerializableConfiguration

/** Finds the schema of a table that was given none. */
private[internal] object SchemaInference extends Logging {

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
      try
        Some(FileAccess.using(new Path(path), length, conf)(FileSchemas.of(_, options.nanosAsLong)))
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
}
