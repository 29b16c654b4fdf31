package dev.gyre.spark.internal.scan

import dev.gyre.spark.internal.pushdown.{Conditions, RowCondition, Totals}
import org.apache.spark.sql.types.StructType

/**
 * What a query's plan leaves to the scan of its files.
 *
 * @param columns
 *   the columns to hand over; conditions may test others
 * @param limit
 *   the most rows that a task needs to give
 * @param evaluated
 *   conditions that rows must meet too, to be tested in this order
 * @param totals
 *   what to hand over in the place of `columns`, and to compute from them
 * @param sharedKeys
 *   hints from the tables that this one is joined to
 */
private[gyre] final case class ScanRequest(
    columns: StructType,
    conditions: Conditions = Conditions(),
    form: BatchForm = SparkVectors,
    limit: Option[Int] = None,
    topN: Option[TopN] = None,
    evaluated: Seq[RowCondition] = Nil,
    totals: Option[Totals] = None,
    sharedKeys: Seq[SharedKeys] = Nil
)
