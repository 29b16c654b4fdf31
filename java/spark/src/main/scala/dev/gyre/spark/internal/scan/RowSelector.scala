package dev.gyre.spark.internal.scan

import scala.util.control.NonFatal

import dev.gyre.spark.internal.pushdown.RowCondition
import dev.gyre.spark.internal.vector.{RejectedRows, RowTest}
import dev.gyre.{Filter, RowRange, Scan, ScanOptions}
import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.expressions.{BoundReference, Predicate}
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Applies a task's [[RowCondition]]s. A first scan reads their columns alone, under the filters and
 * the deletes, and the rows that fail are then left out of the real scan as deleted ones are.
 *
 * @param mayStopEarly
 *   whether a limit may end the task, so that it should look only a little ahead
 */
private[internal] final class RowSelector(conditions: Seq[RowCondition], mayStopEarly: Boolean) {
  private val columns = conditions.flatMap(_.columns).distinct
  private val predicates = conditions.map { condition =>
    val ordinals = condition.columns.map(columns.indexOf(_)).toArray
    val predicate = Predicate.create(condition.bound.transformUp { case column: BoundReference =>
      column.copy(ordinal = ordinals(column.ordinal))
    })
    predicate.initialize(TaskContext.getPartitionId())
    (predicate, ordinals)
  }

  def columnNames: Seq[String] = columns.map(_.name)

  /** Gives the rows of `wanted` that pass, through `read`. The file must stay open meanwhile. */
  def select(wanted: FileRead)(
      read: FileRead => PartitionReader[ColumnarBatch]
  ): PartitionReader[ColumnarBatch] = new ReaderChain(windows(wanted.rows).flatMap { window =>
    val tests = new Testing(new RejectedRows(window.start))
    val reader = new FileReader(
      wanted.copy(
        rows = window,
        schema = wanted.schema.select(columnNames: _*),
        types = columns.map(_.dataType),
        form = tests
      )
    )
    try reader.next()
    finally reader.close()

    // The rows before an error come first, as they would in Spark, where a limit may then end it.
    val end = if (tests.error.isEmpty) window.end else tests.rejected.lastTested
    val passing = wanted.copy(
      rows = new RowRange(window.start, end),
      deleted = Some(tests.rejected.before(end)),
      filter = Filter.TRUE,
      optionalFilter = wanted.filter.and(wanted.optionalFilter)
    )
    Iterator(read(passing)) ++ tests.error.map(error => new OneBatch(new FailedBatch(error)))
  })

  private def windows(rows: RowRange): Iterator[RowRange] = {
    val first = if (mayStopEarly) RowSelector.FirstWindowRows else RowSelector.MostWindowRows
    val lengths = Iterator.iterate(first)(length => (length * 8).min(RowSelector.MostWindowRows))
    val starts = lengths.scanLeft(rows.start)(_ + _).takeWhile(_ < rows.end).toList
    starts.zip(starts.drop(1) :+ rows.end).iterator.map { case (from, to) =>
      new RowRange(from, to)
    }
  }

  /** Tests all rows of a scan, up to the first error, and hands over none. */
  private final class Testing(val rejected: RejectedRows) extends BatchForm {
    var error = Option.empty[Throwable]

    override def configure(options: ScanOptions.Builder): ScanOptions.Builder =
      SparkVectors.configure(options).positions(true)

    override def batchesOf(scan: Scan, read: FileRead): BatchSource = () => {
      val source = SparkVectors.batchesOf(scan, read)
      var more = source.next()
      val tests =
        for (rows <- more.toArray; (predicate, ordinals) <- predicates)
          yield new RowTest(predicate, scan.batch, rows, ordinals)
      while (more.isDefined) {
        try rejected.test(scan.batch, tests)
        catch { case NonFatal(failure) => error = Some(failure) }
        more = if (error.isEmpty) source.next() else None
      }
      None
    }
  }
}

private object RowSelector {
  private val FirstWindowRows = 1L << 14

  /** The rejected rows of a window take up to two bits each on the heap. */
  private val MostWindowRows = 1L << 25
}
