package dev.gyre.spark.internal.files

import java.io.{IOException, InterruptedIOException}

import scala.util.control.NonFatal

import dev.gyre.spark.internal.pushdown.NativeConditions
import dev.gyre.spark.internal.scan.{FileRead, ScanMetrics}
import dev.gyre.spark.internal.settings.VortexOptions
import dev.gyre.{CorruptFileException, ReadSchema, RowRange, VortexFile}
import org.apache.hadoop.conf.Configuration
import org.apache.spark.SparkException
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.types.{StructField, StructType}
import org.apache.spark.sql.vectorized.ColumnarBatch
import org.apache.spark.util.SerializableConfiguration

/** An open file of a table, and the rows of it that one task reads. */
private[internal] final class OpenSplit(
    table: TableColumns,
    partitionValues: InternalRow,
    base: FileRead
) {
  def column(field: StructField): OutputColumn = table.column(field, partitionValues)

  /** A read of these columns of the split's rows. */
  def select(columns: Seq[OutputColumn], where: NativeConditions = NativeConditions()): FileRead =
    base.copy(
      schema = table.schema(columns, where.columns, partitionValues),
      types = columns.map(_.dataType),
      filter = where.filter,
      optionalFilter = where.optionalFilter
    )
}

/** What tasks need to open the splits of one scan. */
private[internal] final class ReadContext private (
    val options: VortexOptions,
    hadoopConf: Broadcast[SerializableConfiguration],
    val table: TableColumns
) extends Serializable {

  def open(split: PartitionedFile): VortexFile =
    FileAccess.open(
      split.toPath.getFileSystem(hadoopConf.value.value),
      split.toPath,
      split.fileSize
    )

  /** Opens a split's file, and returns a reader that closes it along with itself. */
  def read(split: PartitionedFile, opened: => VortexFile, metrics: ScanMetrics)(
      start: OpenSplit => PartitionReader[ColumnarBatch]
  ): PartitionReader[ColumnarBatch] = ReadContext.classifyingErrors {
    val file = opened
    try {
      val end = split.start + split.length
      // A file that was replaced since the listing may be longer than its splits say.
      val rows = new RowRange(
        file.rowAtOffset(split.start),
        if (end >= split.fileSize) file.rowCount else file.rowAtOffset(end)
      )
      val base = FileRead(
        file,
        rows,
        ReadSchema.of(),
        Nil,
        metrics,
        batchRows = options.batchRows,
        memoryBudget = options.memoryBudget
      )
      val batches = start(new OpenSplit(table, split.partitionValues, base))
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
      dataSchema: StructType,
      partitionSchema: StructType
  ): ReadContext = {
    new ReadContext(
      VortexOptions(spark, options),
      spark.sparkContext.broadcast(new SerializableConfiguration(hadoopConf)),
      new TableColumns(dataSchema, partitionSchema, spark.sessionState.conf.caseSensitiveAnalysis)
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
