package dev.gyre.spark.internal.scan

import scala.util.control.NonFatal

import dev.gyre.spark.internal.pushdown.Totals
import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.vector.{BatchLoader, RowBatches}
import dev.gyre.{Aggregator, Scan, ScanOptions}
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Turns the rows of all of a task's files into partial totals. The reader of a file gives only the
 * groups that have to leave early, and [[rest]] gives the others.
 */
private[internal] final class TaskTotals(totals: Totals) extends BatchForm with AutoCloseable {
  private val schema = totals.schema
  private lazy val ofOneRow = UnsafeProjection.create(totals.columns.map(_.ofOneRow))

  /** Made for the first scan, which knows the type of the rows. */
  @volatile private var started = Option.empty[(Aggregator, BatchLoader)]

  override def configure(options: ScanOptions.Builder): ScanOptions.Builder =
    options.keepDictionaries(true).batchRows(TaskTotals.BatchRows)

  override def batchesOf(scan: Scan, read: FileRead): BatchSource = {
    val (aggregator, _) = started.getOrElse(start(scan, read.memoryBudget))
    lazy val refusedRows = new BatchLoader(read.types.asJava, scan.batch)
    var (more, wasRefused) = (true, false)
    () => {
      var batch = ready()
      while (batch.isEmpty && more)
        if (wasRefused) {
          wasRefused = false
          batch = Some(computeInSpark(refusedRows.load()))
        } else {
          try more = aggregator.addNext(scan)
          catch {
            // The totals so far go first, so that Spark meets the rows in their order.
            case _: ArithmeticException =>
              wasRefused = true
              aggregator.flush()
          }
          batch = ready()
        }
      batch
    }
  }

  /** The groups that are left once all files are read. */
  def rest(): PartitionReader[ColumnarBatch] = new PartitionReader[ColumnarBatch] {
    private var batch = Option.empty[ColumnarBatch]
    for ((aggregator, _) <- started) aggregator.flush()

    override def next(): Boolean = {
      batch = ready()
      batch.isDefined
    }

    override def get(): ColumnarBatch = batch.get

    override def close(): Unit = ()
  }

  private def start(scan: Scan, memoryBudget: Option[Long]) = {
    val builder = Aggregator.builder()
    for ((key, index) <- totals.keys.zipWithIndex) builder.groupBy(s"key $index", key.native)
    for ((measure, index) <- totals.measures.zipWithIndex)
      builder.measure(s"measure $index", measure.native)
    val tableBytes = memoryBudget.fold(TaskTotals.TableBytes)(_ / TaskTotals.TablesInBudget)
    val aggregator = builder.partial(tableBytes.max(1)).build(scan.schema)
    started = Some((aggregator, new BatchLoader(schema.map(_.dataType).asJava, aggregator.batch)))
    started.get
  }

  private def ready(): Option[ColumnarBatch] =
    started.collect { case (aggregator, loader) if aggregator.next() => loader.load() }

  /** Makes each row a group, with whatever value or error Spark has for an overflow. */
  private def computeInSpark(rows: ColumnarBatch): ColumnarBatch =
    try RowBatches.map(rows, schema, ofOneRow(_))
    catch { case NonFatal(error) => new FailedBatch(error) }

  override def close(): Unit = for ((aggregator, _) <- started) aggregator.close()
}

private object TaskTotals {

  /** The values of a few expressions for this many rows stay in the processor's cache. */
  private val BatchRows = 8192

  /** The most that a task's groups take. It gets less if the process is short of memory. */
  private val TableBytes = 64L << 20
  private val TablesInBudget = 4
}
