package dev.gyre.spark.internal.files

import dev.gyre.spark.internal.pushdown.PackedConditions
import dev.gyre.spark.internal.scan.{
  ColumnarReaderFactory,
  FileOpener,
  ReaderChain,
  TaskPlan,
  TaskScan
}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.catalyst.{FileSourceOptions, InternalRow}
import org.apache.spark.sql.connector.read.{InputPartition, PartitionReader}
import org.apache.spark.sql.execution.datasources.v2.FilePartitionReaderFactory
import org.apache.spark.sql.execution.datasources.{FilePartition, PartitionedFile}
import org.apache.spark.sql.vectorized.ColumnarBatch

/** One task's splits of plain files, and the hints that were learnt while the query ran. */
private[internal] final case class SplitsPartition(
    splits: FilePartition,
    runtime: Option[Broadcast[PackedConditions]]
) extends InputPartition {
  override def preferredLocations(): Array[String] = splits.preferredLocations()
}

private[internal] final class SplitsReaderFactory(
    context: ReadContext,
    plan: TaskPlan,
    aggregate: Option[PartialAggregate]
) extends ColumnarReaderFactory {
  override def createColumnarReader(partition: InputPartition): PartitionReader[ColumnarBatch] =
    new SplitsScan(context, plan, aggregate, partition.asInstanceOf[SplitsPartition])
}

/** Reads one task's splits of plain files. */
private final class SplitsScan(
    context: ReadContext,
    plan: TaskPlan,
    aggregate: Option[PartialAggregate],
    partition: SplitsPartition
) extends TaskScan(plan, partition.runtime) {
  private val opener =
    new FileOpener(partition.splits.files.toSeq, ahead = plan.delivery.limit.isEmpty)(context.open)
  private val tableColumns = context.table.all.names.toSet

  private def output(file: PartitionedFile, split: OpenSplit) = plan.columns.map { column =>
    if (tableColumns(column.name)) split.column(column) else FileMetadata.column(column, file)
  }

  // Spark's own loop over files skips missing and corrupt ones, and names the file in errors.
  private val files = new FilePartitionReaderFactory {
    override protected def options: FileSourceOptions = context.options.fileSource

    override def buildReader(file: PartitionedFile): PartitionReader[InternalRow] =
      throw new UnsupportedOperationException("Vortex scans are columnar")

    override def buildColumnarReader(file: PartitionedFile): PartitionReader[ColumnarBatch] =
      readSplit(file)
  }.createColumnarReader(partition.splits)

  private def readSplit(file: PartitionedFile) = context.read(file, opener(file), metrics) {
    split =>
      aggregate
        .map(_.read(file, split))
        .getOrElse(read(split.select(output(file, split), conditions)))
  }

  override protected val batches: PartitionReader[ColumnarBatch] =
    new ReaderChain(Iterator(files) ++ aggregate.flatMap(_.closingRow))

  override def close(): Unit =
    try super.close()
    finally opener.close()
}
