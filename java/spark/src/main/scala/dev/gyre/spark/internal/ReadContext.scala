package dev.gyre.spark.internal

import java.io.{IOException, InterruptedIOException}

import scala.util.control.NonFatal

import dev.gyre.{CorruptFileException, RowRange, VortexFile}
import org.apache.hadoop.conf.Configuration
import org.apache.spark.SparkException
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.util.ResolveDefaultColumns
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.util.SerializableConfiguration

/** An open file and the rows of it that one task reads. */
private[internal] final case class OpenSplit(
    file: VortexFile,
    schema: FileSchema,
    rows: RowRange,
    options: VortexOptions,
    metrics: ScanMetrics
)

/** What tasks need to open the splits of one scan. */
private[internal] final class ReadContext private (
    val options: VortexOptions,
    hadoopConf: Broadcast[SerializableConfiguration],
    caseSensitive: Boolean,
    defaults: Map[String, Any]
) extends Serializable {

  /** Opens a split, and returns a reader that closes the file along with itself. */
  def read(split: PartitionedFile, metrics: ScanMetrics)(
      start: OpenSplit => PartitionReader[ColumnarBatch]
  ): PartitionReader[ColumnarBatch] = ReadContext.classifyingErrors {
    val fileSystem = split.toPath.getFileSystem(hadoopConf.value.value)
    val file = FileAccess.open(fileSystem, split.toPath, split.fileSize)
    try {
      val end = split.start + split.length
      // A file that was replaced since the listing may be longer than its splits say.
      val rows = new RowRange(
        file.rowAtOffset(split.start),
        if (end >= split.fileSize) file.rowCount else file.rowAtOffset(end)
      )
      val schema = new FileSchema(file.schema, caseSensitive, defaults)
      val batches = start(OpenSplit(file, schema, rows, options, metrics))
      new PartitionReader[ColumnarBatch] {
        override def next(): Boolean = ReadContext.classifyingErrors(batches.next())
        override def get(): ColumnarBatch = batches.get()
        override def close(): Unit =
          try batches.close()
          finally file.close()
      }
    } catch {
      case failure: Throwable =>
        file.close()
        throw failure
    }
  }
}

private[internal] object ReadContext {
  def apply(
      spark: SparkSession,
      options: Map[String, String],
      hadoopConf: Configuration,
      dataSchema: StructType
  ): ReadContext = {
    val defaults = dataSchema.names.zip(ResolveDefaultColumns.getExistenceDefaultValues(dataSchema))
    new ReadContext(
      VortexOptions(spark, options),
      spark.sparkContext.broadcast(new SerializableConfiguration(hadoopConf)),
      spark.sessionState.conf.caseSensitiveAnalysis,
      defaults.toMap
    )
  }

  /** Whether a failure is the file's fault, so that `ignoreCorruptFiles` may skip it. */
  def isDamage(failure: Throwable): Boolean = failure match {
    // An interrupt or a time-out, after which a task must not go on without the file's rows.
    case _: InterruptedIOException => false
    case _: IOException => !Thread.currentThread.isInterrupted
    case _ => failure.isInstanceOf[CorruptFileException]
  }

  /** Spark would skip a sound file for any unchecked exception, such as a lack of memory. */
  private def classifyingErrors[T](action: => T): T =
    try action
    catch {
      case NonFatal(failure) if !isDamage(failure) =>
        throw new SparkException(failure.getMessage, failure)
    }
}
