package dev.gyre.spark.internal.scan

import dev.gyre.spark.internal.pushdown.Conditions
import org.apache.spark.sql.types.StructType

/**
 * What a query's plan leaves to the scan of its files.
 *
 * @param columns
 *   the columns to hand over; conditions may test others
 * @param limit
 *   the most rows that a task needs to give
 */
private[gyre] final case class ScanRequest(
    columns: StructType,
    conditions: Conditions = Conditions(),
    form: BatchForm = SparkVectors,
    limit: Option[Int] = None,
    topN: Option[TopN] = None
)
