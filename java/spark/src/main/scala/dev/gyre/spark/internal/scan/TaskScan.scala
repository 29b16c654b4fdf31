package dev.gyre.spark.internal.scan

import scala.collection.mutable

import dev.gyre.KeySet
import dev.gyre.spark.internal.pushdown.{NativeConditions, PackedConditions}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.metric.CustomTaskMetric
import org.apache.spark.sql.connector.read.{InputPartition, PartitionReader, PartitionReaderFactory}
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

/** A [[ScanRequest]] as it travels to tasks. */
private[gyre] final case class TaskPlan(
    columns: StructType,
    conditions: PackedConditions,
    form: BatchForm,
    limit: Option[Int],
    topN: Option[TopN]
)

private[gyre] object TaskPlan {
  def of(request: ScanRequest, testable: StructType): TaskPlan = TaskPlan(
    request.columns,
    PackedConditions(request.conditions, testable),
    request.form,
    request.limit,
    request.topN
  )
}

/**
 * One task of a scan, whoever listed its files. The filters, the limit, the top-N threshold and the
 * metrics span all of them.
 *
 * @param runtime
 *   hints that were learnt while the query ran
 */
private[gyre] abstract class TaskScan(plan: TaskPlan, runtime: Option[Broadcast[PackedConditions]])
    extends PartitionReader[ColumnarBatch] {
  private val keySets = mutable.Buffer.empty[KeySet]
  private val threshold = plan.topN.map(new TopNThreshold(_))
  private var remaining = plan.limit.fold(Long.MaxValue)(_.toLong)

  protected val metrics = new ScanMetrics

  protected lazy val conditions: NativeConditions =
    (plan.conditions +: runtime.map(_.value).toSeq).map(_.unpack(own)).reduce(_.and(_))

  /** The batches of all of the task's files, each of which goes through [[read]]. */
  protected def batches: PartitionReader[ColumnarBatch]

  /** Reads the rows of a file that the task still wants. */
  protected def read(wanted: FileRead): FileReader = {
    val narrowed = threshold.fold(wanted)(top => wanted.andOptionally(top.narrow(wanted)))
    new FileReader(narrowed.copy(limit = remaining, form = plan.form))
  }

  private def own(set: KeySet): Unit = keySets.synchronized(keySets += set)

  override def next(): Boolean = {
    val more = remaining > 0 && batches.next()
    if (more) remaining -= batches.get().numRows else close()
    more
  }

  override def get(): ColumnarBatch = batches.get()

  override def currentMetricsValues(): Array[CustomTaskMetric] = metrics.values

  override def close(): Unit =
    try batches.close()
    finally keySets.synchronized(keySets.foreach(_.close()))
}

private[gyre] abstract class ColumnarReaderFactory extends PartitionReaderFactory {
  override def supportColumnarReads(partition: InputPartition): Boolean = true

  override def createReader(partition: InputPartition): PartitionReader[InternalRow] =
    throw new UnsupportedOperationException("Vortex scans are columnar")
}
