package dev.gyre.spark.internal

import org.apache.spark.sql.catalyst.{FileSourceOptions, InternalRow}
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.read.{InputPartition, PartitionReader, PartitionReaderFactory}
import org.apache.spark.sql.execution.datasources.v2.FilePartitionReaderFactory
import org.apache.spark.sql.execution.datasources.{FilePartition, PartitionedFile}
import org.apache.spark.sql.types.{StructField, StructType}
import org.apache.spark.sql.vectorized.ColumnarBatch

/** The splits of one task, and the join keys that were learnt while the query ran. */
private[internal] final case class VortexPartition(
    splits: FilePartition,
    joinKeys: RuntimeFilters.Packed
) extends InputPartition {
  override def preferredLocations(): Array[String] = splits.preferredLocations()
}

/** What a V2 scan's tasks do with each split. */
private[internal] final case class ReadPlan(
    columns: StructType,
    metadata: Option[StructField],
    conditions: Conditions,
    limit: Option[Int],
    topN: Option[TopN],
    aggregate: Option[PartialAggregate]
) {
  def output(file: PartitionedFile, split: OpenSplit): Seq[OutputColumn] =
    columns.map(split.column) ++ metadata.map(FileMetadata.column(_, file))
}

private[internal] final class VortexReaderFactory(context: ReadContext, plan: ReadPlan)
    extends PartitionReaderFactory {
  override def supportColumnarReads(partition: InputPartition): Boolean = true

  override def createReader(partition: InputPartition): PartitionReader[InternalRow] =
    throw new UnsupportedOperationException("Vortex scans are columnar")

  override def createColumnarReader(partition: InputPartition): PartitionReader[ColumnarBatch] =
    new TaskReader(context, plan, partition.asInstanceOf[VortexPartition])
}

/** Reads one task's splits. The limit, the top-N threshold and the metrics span all of them. */
private final class TaskReader(context: ReadContext, plan: ReadPlan, partition: VortexPartition)
    extends PartitionReader[ColumnarBatch] {
  private val metrics = new ScanMetrics
  private val conditions = 
    plan.conditions.withHints(partition.joinKeys.unpack()).translate(context.table.all)
  private val threshold = plan.topN.map(new TopNThreshold(_))
  private var remaining = plan.limit.fold(Long.MaxValue)(_.toLong)

  // Spark's own loop over files skips missing and corrupt ones, and names the file in errors.
  private val files = new FilePartitionReaderFactory {
    override protected def options: FileSourceOptions = context.options.fileSource

    override def buildReader(file: PartitionedFile): PartitionReader[InternalRow] =
      throw new UnsupportedOperationException("Vortex scans are columnar")

    override def buildColumnarReader(file: PartitionedFile): PartitionReader[ColumnarBatch] =
      context.read(file, metrics) { split =>
        plan.aggregate.map(_.read(file, split)).getOrElse {
          val read = split.select(plan.output(file, split), conditions)
          val narrowed = threshold.fold(read)(top => read.andOptionally(top.narrow(read)))
          new FileReader(narrowed.copy(limit = remaining))
        }
      }
  }.createColumnarReader(partition.splits)

  private val batches = new ReaderChain(Iterator(files) ++ plan.aggregate.flatMap(_.closingRow))

  override def next(): Boolean = {
    val more = remaining > 0 && batches.next()
    if (more) remaining -= batches.get().numRows else close()
    more
  }

  override def get(): ColumnarBatch = batches.get()

  override def currentMetricsValues(): Array[CustomTaskMetric] = metrics.values

  override def close(): Unit = batches.close()
}
