package dev.gyre.spark.internal.scan

import dev.gyre.spark.internal.pushdown.{Conditions, RowCondition}
import org.apache.spark.sql.types.StructType

/**
 * What a query's plan leaves to the scan of its files.
 *
 * @param columns
 *   the columns to hand over; conditions may test others
 * @param evaluated
 *   conditions that rows must meet too, to be tested in this order
 * @param sharedKeys
 *   hints from the tables that this one is joined to
 */
private[gyre] final case class ScanRequest(
    columns: StructType,
    conditions: Conditions = Conditions(),
    form: BatchForm = SparkVectors,
    delivery: Delivery = AllRows,
    evaluated: Seq[RowCondition] = Nil,
    sharedKeys: Seq[SharedKeys] = Nil
)
