package dev.gyre.spark.internal

import java.util.PriorityQueue

import dev.gyre.RowRange
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.TypeUtils
import org.apache.spark.sql.types.StructField

/** `ORDER BY key, ... LIMIT count`. Only the first key matters to the scan. */
private[internal] final case class TopN(
    key: StructField,
    descending: Boolean,
    nullsFirst: Boolean,
    count: Int
) {
  override def toString: String =
    s"${key.name} ${if (descending) "DESC" else "ASC"} NULLS ${if (nullsFirst) "FIRST" else "LAST"} LIMIT $count"
}

private[internal] object TopN {

  /** Beyond this, keeping the best keys twice, here and in Spark, costs more than it saves. */
  val MaxCount = 10000

  val FirstWindowRows = 8192L
}

/**
 * Finds the worst key that can still be among a task's top rows, by reading the key column alone. A
 * filter on that key then skips the zones of all other columns.
 */
private[internal] final class TopNThreshold(top: TopN) {
  private val key = AttributeReference(top.key.name, top.key.dataType)()
  private val valueOf = InternalRow.getAccessor(key.dataType)
  private val ascending = TypeUtils.getInterpretedOrdering(key.dataType)
  private val worstFirst =
    new PriorityQueue[Any](if (top.descending) ascending else ascending.reverse)
  private var leadingNulls = 0L

  /** Learns from a split, and returns a condition that all of its rows that matter meet. */
  def narrow(split: OpenSplit, conditions: Conditions): Option[Expression] = {
    for (window <- windows(split.rows)) {
      val better = conditions.withHints(threshold(keepTies = false))
      SplitScan.foreachRow(
        new SplitScan(split.copy(rows = window), Seq(OutputColumn.Stored(top.key)), better)
      )(offer)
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

  private def threshold(keepTies: Boolean): Option[Expression] =
    if (leadingNulls >= top.count) Some(if (keepTies) IsNull(key) else Literal.FalseLiteral)
    else if (leadingNulls + worstFirst.size < top.count) None
    else {
      val worst = Literal(worstFirst.peek(), key.dataType)
      val (low, high) = if (top.descending) (worst, key) else (key, worst)
      val inRange = if (keepTies) LessThanOrEqual(low, high) else LessThan(low, high)
      Some(if (top.nullsFirst) Or(IsNull(key), inRange) else inRange)
    }
}
