package dev.gyre.iceberg.spark.internal.scan

import dev.gyre.iceberg.internal.io.InputFiles
import dev.gyre.iceberg.internal.schema.AddedFiles
import dev.gyre.spark.internal.scan.{FileOpener, FileRead, ReaderChain, TaskPlan, TaskScan}
import dev.gyre.spark.internal.settings.ExecutorSetup
import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.shim.SparkInternals
import dev.gyre.spark.internal.types.SparkTypes
import dev.gyre.{ReadSchema, RowRange}
import org.apache.iceberg._
import org.apache.iceberg.encryption.EncryptingFileIO
import org.apache.iceberg.spark.SparkUtil
import org.apache.iceberg.spark.source.metrics.{TaskNumDeletes, TaskNumSplits}
import org.apache.iceberg.util.PartitionUtil
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Reads one task's data files: describes each to the native scan, with its deleted rows. */
private final class IcebergTaskScan(
    plan: TaskPlan,
    settings: IcebergReadSettings,
    partition: IcebergPartition
) extends TaskScan(plan, partition.runtime) {
  ExecutorSetup.apply()

  private val projection = settings.projection
  private val table = IcebergInternals.table(partition.stock)
  private val io = EncryptingFileIO.combine(IcebergInternals.io(partition.stock), table.encryption)
  private val tasks = partition.splits.toList
  private val output = new Schema(plan.columns.names.toList.map(projection.asStruct.field).asJava)
  private val partitionType = Option(projection.findField(MetadataColumns.PARTITION_COLUMN_ID))
    .map(_ => Partitioning.partitionType(table))

  private val opener = new FileOpener(tasks, ahead = plan.delivery.limit.isEmpty)(task =>
    InputFiles.open(io.newInputFile(task.file))
  )
  private val deletes =
    new DeletedRows(table, io, projection, IcebergInternals.cachesDeletes(partition.stock))
  private var deletedRows = 0L

  override protected val batches: PartitionReader[ColumnarBatch] =
    new ReaderChain(tasks.iterator.map(readTask))

  /** The plan may want only some paths of a variant, which Iceberg's schema cannot say. */
  private def withVariantPaths(schema: ReadSchema): ReadSchema = plan.columns
    .filter(column => output.asStruct.fieldType(column.name).isVariantType)
    .foldLeft(schema)((all, column) =>
      all.withType(column.name, SparkTypes.toRequested(column.dataType))
    )

  private def readTask(task: FileScanTask): PartitionReader[ColumnarBatch] = {
    SparkInternals.setInputFile(task.file.location, task.start, task.length)
    val constants =
      PartitionUtil.constantsMap(task, partitionType.orNull, SparkUtil.internalToSpark)
    val file = opener(task)
    lazy val names = AddedFiles.mappingOf(file, table, task.file)
    def readAs(columns: Schema): ReadSchema =
      SparkReadSchemas.of(file, columns, projection, constants, names, settings.caseSensitive)
    try {
      val candidates = FileRead(
        file,
        new RowRange(file.rowAtOffset(task.start), file.rowAtOffset(task.start + task.length)),
        withVariantPaths(readAs(output)),
        plan.columns.map(_.dataType),
        metrics,
        conditions.filter,
        conditions.optionalFilter,
        batchRows = Some(settings.batchRows),
        memoryBudget = settings.memoryBudget
      )
      val deleted = deletes.of(task, candidates, readAs)
      deletedRows += deleted.fold(0L)(_.size)
      new ReaderChain(Iterator(candidates.copy(deleted = deleted)).map(read), owned = Some(file))
    } catch {
      case failure: Throwable =>
        file.close()
        throw failure
    }
  }

  override def currentMetricsValues(): Array[CustomTaskMetric] = super.currentMetricsValues() ++
    Seq(new TaskNumSplits(tasks.length.toLong), new TaskNumDeletes(deletedRows))

  override def close(): Unit =
    try super.close()
    finally {
      opener.close()
      SparkInternals.unsetInputFile()
    }
}
