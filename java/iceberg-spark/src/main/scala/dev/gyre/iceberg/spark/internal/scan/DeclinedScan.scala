package dev.gyre.iceberg.spark.internal.scan

import dev.gyre.spark.internal.scan.DistinctBatch
import org.apache.spark.sql.connector.expressions.NamedReference
import org.apache.spark.sql.connector.expressions.filter.Predicate
import org.apache.spark.sql.connector.metric.{CustomMetric, CustomTaskMetric}
import org.apache.spark.sql.connector.read.{Batch, Scan, SupportsRuntimeV2Filtering}
import org.apache.spark.sql.types.StructType

/** Iceberg's own scan, unchanged but that `EXPLAIN` says why Gyre has not taken it over. */
private final class DeclinedScan(stock: Scan, reason: String) extends SupportsRuntimeV2Filtering {
  private def filterable = stock.asInstanceOf[SupportsRuntimeV2Filtering]

  override def description(): String =
    s"${stock.description()} Reader: Iceberg, not Gyre, because $reason"

  override def readSchema(): StructType = stock.readSchema()

  override def toBatch: Batch = DistinctBatch(stock.toBatch)

  override def columnarSupportMode(): Scan.ColumnarSupportMode = stock.columnarSupportMode()

  override def supportedCustomMetrics(): Array[CustomMetric] = stock.supportedCustomMetrics()

  override def reportDriverMetrics(): Array[CustomTaskMetric] = stock.reportDriverMetrics()

  override def filterAttributes(): Array[NamedReference] = filterable.filterAttributes()

  override def filter(predicates: Array[Predicate]): Unit = filterable.filter(predicates)
}
