package dev.gyre.spark.internal.pushdown

import dev.gyre.{Measure, Expression => Native}
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.types.{StructField, StructType}

/** The partial aggregates that a scan gives in the place of its rows. */
private[gyre] final case class Totals(keys: Seq[Total[Native]], measures: Seq[Total[Measure]]) {
  def columns: Seq[Total[_]] = keys ++ measures

  def schema: StructType = StructType(columns.map(c => StructField(c.text, c.ofOneRow.dataType)))
}

/**
 * One column of [[Totals]].
 *
 * @param ofOneRow
 *   its value for a group of a single row, bound to the scan's columns. Spark evaluates this for
 *   the batches that native code refuses
 */
private[gyre] final case class Total[N](native: N, ofOneRow: Expression)(val text: String)
