package dev.gyre.spark.internal.scan

import java.util.PriorityQueue

import dev.gyre.Filter.Op
import dev.gyre.spark.internal.types.NativeValues
import dev.gyre.{Filter, RowRange}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.util.TypeUtils

/**
 * Finds the worst key that can still be among a task's top rows, by reading the key column alone. A
 * filter on that key then skips the zones of all other columns.
 */
private[gyre] final class TopNThreshold(top: TopN) {
  private val key = top.key
  private val valueOf = InternalRow.getAccessor(key.dataType)
  private val ascending = TypeUtils.getInterpretedOrdering(key.dataType)
  private val worstFirst =
    new PriorityQueue[Any](if (top.descending) ascending else ascending.reverse)
  private var leadingNulls = 0L

  /**
   * Learns from a read, whose schema hands over or tests the key, and returns a filter that all of
   * its rows that matter pass.
   */
  def narrow(read: FileRead): Filter = {
    val keys = read.copy(schema = read.schema.select(key.name), types = Seq(key.dataType))
    for (window <- windows(read.rows)) {
      FileReader
        .foreachRow(keys.copy(rows = window).andOptionally(threshold(keepTies = false)))(offer)
    }
    threshold(keepTies = true)
  }

  /** Both ends come first, as sorted data has its best keys there. Then ever longer stretches. */
  private def windows(rows: RowRange): Seq[RowRange] = {
    val step = TopN.FirstWindowRows.max(top.count.toLong)
    val tail = rows.start.max(rows.end - step)
    val starts =
      (Iterator(0L) ++ Iterator.iterate(step)(_ * 8)).map(rows.start + _).takeWhile(_ < tail).toList
    new RowRange(tail, rows.end) +: starts.zip(starts.drop(1) :+ tail).map { case (from, until) =>
      new RowRange(from, until)
    }
  }

  private def offer(row: InternalRow): Unit = {
    val value = valueOf(row, 0)
    if (value != null) worstFirst.add(InternalRow.copyValue(value))
    else if (top.nullsFirst) leadingNulls += 1
    if (leadingNulls + worstFirst.size > top.count) worstFirst.poll()
  }

  private def threshold(keepTies: Boolean): Filter = {
    val column = Filter.column(key.name)
    if (leadingNulls >= top.count) { if (keepTies) column.isNull else Filter.FALSE }
    else if (leadingNulls + worstFirst.size < top.count) Filter.TRUE
    else {
      val (orEqual, strictly) = if (top.descending) (Op.GE, Op.GT) else (Op.LE, Op.LT)
      val worst = NativeValues.toLiteral(worstFirst.peek(), key.dataType)
      val inRange = column.compare(if (keepTies) orEqual else strictly, worst)
      if (top.nullsFirst) column.isNull.or(inRange) else inRange
    }
  }
}
