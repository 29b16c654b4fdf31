package dev.gyre.spark.internal.scan

import scala.collection.mutable

import dev.gyre.KeySet
import dev.gyre.spark.internal.pushdown.{KeyList, NativeConditions, PackedConditions, RowCondition}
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
    delivery: Delivery,
    evaluated: Seq[RowCondition],
    sharedKeys: List[(List[String], Broadcast[KeyList])]
)

private[gyre] object TaskPlan {

  /** Runs the jobs that find the shared keys, so it is only for a scan that is about to start. */
  def of(request: ScanRequest, testable: StructType): TaskPlan = TaskPlan(
    request.columns,
    PackedConditions(request.conditions, testable),
    request.form,
    request.delivery,
    request.evaluated,
    request.sharedKeys.toList.flatMap(shared => shared.source.keys.map(shared.path -> _))
  )
}

/**
 * One task of a scan, whoever listed its files. The filters, the limit, the top-N threshold, the
 * totals and the metrics span all of them.
 *
 * @param runtime
 *   hints that were learnt while the query ran
 */
private[gyre] abstract class TaskScan(plan: TaskPlan, runtime: Option[Broadcast[PackedConditions]])
    extends PartitionReader[ColumnarBatch] {
  private val keySets = mutable.Buffer.empty[KeySet]
  private val threshold = Some(plan.delivery).collect { case top: TopN => new TopNThreshold(top) }
  private val nearest = Some(plan.delivery).collect { case rows: NearestRows => rows.search }
  private var remaining = plan.delivery.limit.fold(Long.MaxValue)(_.toLong)
  private val totals = plan.delivery.totals.map(new TaskTotals(_))
  private val selector =
    Some(plan.evaluated).filter(_.nonEmpty).map(new RowSelector(_, plan.delivery.limit.isDefined))

  protected val metrics = new ScanMetrics

  protected lazy val conditions: NativeConditions = {
    val shared = plan.sharedKeys.map { case (path, keys) =>
      PackedConditions.among(path, keys.value)
    }
    (plan.conditions +: shared ++: runtime.map(_.value).toList)
      .map(_.unpack(own))
      .foldLeft(NativeConditions(columns = selector.toSeq.flatMap(_.columnNames).toSet))(_.and(_))
  }

  /** The batches of all of the task's files, each of which goes through [[read]]. */
  protected def batches: PartitionReader[ColumnarBatch]

  private lazy val output = totals.fold(batches) { totals =>
    new ReaderChain(Iterator(() => batches, () => totals.rest()).map(_()))
  }

  /** Reads the rows of a file that the task still wants. The file must stay open meanwhile. */
  protected def read(wanted: FileRead): PartitionReader[ColumnarBatch] =
    selector.fold(readSelected(wanted))(_.select(wanted)(readSelected))

  private def readSelected(wanted: FileRead): PartitionReader[ColumnarBatch] = {
    val narrowed = threshold.fold(wanted)(top => wanted.andOptionally(top.narrow(wanted)))
    new FileReader(
      narrowed.copy(limit = remaining, nearest = nearest, form = totals.getOrElse(plan.form))
    )
  }

  private def own(set: KeySet): Unit = keySets.synchronized(keySets += set)

  override def next(): Boolean = {
    val more = remaining > 0 && output.next()
    if (!more) close()
    else
      output.get() match {
        case failed: FailedBatch => throw failed.error
        case batch => remaining -= batch.numRows
      }
    more
  }

  override def get(): ColumnarBatch = output.get()

  override def currentMetricsValues(): Array[CustomTaskMetric] = metrics.values

  override def close(): Unit =
    try batches.close()
    finally {
      totals.foreach(_.close())
      keySets.synchronized(keySets.foreach(_.close()))
    }
}

private[gyre] abstract class ColumnarReaderFactory extends PartitionReaderFactory {
  override def supportColumnarReads(partition: InputPartition): Boolean = true

  override def createReader(partition: InputPartition): PartitionReader[InternalRow] =
    throw new UnsupportedOperationException("Vortex scans are columnar")
}
