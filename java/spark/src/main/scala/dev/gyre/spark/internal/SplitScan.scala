package dev.gyre.spark.internal

import scala.collection.mutable

import dev.gyre.spark.internal.Converters._
import dev.gyre.{Filter, RowRange, Scan, ScanOptions}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{And, Expression, Predicate}
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.types.StructField
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * @param exact
 *   conditions that Spark will not test again
 * @param hints
 *   conditions that only save work, as Spark drops the rows that fail them anyway
 */
private[internal] final case class Conditions(
    exact: Seq[Expression] = Nil,
    hints: Seq[Expression] = Nil
) {
  def withHints(more: Iterable[Expression]): Conditions = copy(hints = hints ++ more)
}

/** Reads the rows of a split that meet some conditions. */
private[internal] final class SplitScan(
    split: OpenSplit,
    columns: Seq[OutputColumn],
    conditions: Conditions,
    limit: Long = Long.MaxValue
) extends PartitionReader[ColumnarBatch] {
  private val binder = new ColumnBinder(split.schema, columns)
  private val translator = new FilterTranslator(split.schema.locate)
  private val translated = conditions.exact.map(translator.translate)
  private val filter =
    Filter.allOf((translated ++ conditions.hints.map(translator.translate)).map(_.filter).asJava)

  // The driver promised these for the table's types, but this file stores a column in a way that
  // the native scan would compare differently.
  private val leftOver = conditions.exact.zip(translated).collect {
    case (condition, native) if !native.exact => condition
  }

  private val steps: Iterator[ScanOptions.Builder] =
    if (leftOver.isEmpty) Iterator.single(ScanOptions.builder().rows(split.rows).filter(filter))
    else {
      Iterator
        .iterate(split.rows.start)(_ + SplitScan.WindowRows)
        .takeWhile(_ < split.rows.end)
        .map { start =>
          val window = new RowRange(start, split.rows.end.min(start + SplitScan.WindowRows))
          ScanOptions.builder().rows(window).include(matchingRows(window): _*)
        }
    }

  private var remaining = if (split.rows.length == 0) 0L else limit
  private var scan: Option[Scan] = None
  private var closed = false
  private var loaded: ColumnarBatch = _

  override def next(): Boolean = {
    while (!scan.exists(_.next())) {
      stop()
      if (remaining == 0 || !steps.hasNext) return false
      start(steps.next())
    }
    loaded = binder.loader.load(scan.get.batch())
    remaining -= loaded.numRows
    true
  }

  override def get(): ColumnarBatch = loaded

  override def close(): Unit = synchronized {
    closed = true
    stop()
  }

  private def start(options: ScanOptions.Builder): Unit = synchronized {
    if (closed) throw new IllegalStateException("The reader is closed")
    options
      .projection(binder.projection)
      .positions(binder.positions)
      .limit(remaining)
      .keepDictionaries(true)
    split.options.batchRows.foreach(options.batchRows)
    split.options.memoryBudget.foreach(options.memoryBudget)
    scan = Some(split.file.scan(options.build()))
    scan.foreach(split.metrics.started)
  }

  private def stop(): Unit = synchronized {
    scan.foreach { running =>
      split.metrics.stopped()
      running.close()
    }
    scan = None
  }

  /**
   * Has Spark's own evaluator pick the rows, from the columns that the left-over conditions test.
   */
  private def matchingRows(window: RowRange): Array[Long] = {
    val condition = leftOver.reduce(And)
    val inputs = condition.references.toSeq
    val test = Predicate.create(condition, inputs)
    val tested = inputs.map(input => OutputColumn.Stored(StructField(input.name, input.dataType)))
    val candidates = new SplitScan(
      split.copy(rows = window),
      tested :+ OutputColumn.RowIndex,
      Conditions(
        hints = conditions.hints ++ leftOver,
        exact = conditions.exact.filterNot(leftOver.contains)
      )
    )
    val matching = new mutable.ArrayBuilder.ofLong
    SplitScan.foreachRow(candidates)(row =>
      if (test.eval(row)) matching += row.getLong(inputs.length)
    )
    matching.result()
  }
}

private[internal] object SplitScan {

  /** Bounds the row positions that are held at one time. */
  private val WindowRows = 1L << 20

  def foreachRow(scan: SplitScan)(visit: InternalRow => Unit): Unit =
    try while (scan.next()) scan.get().rowIterator().forEachRemaining(visit(_))
    finally scan.close()
}
