package dev.gyre.iceberg.spark.internal.scan

import org.apache.spark.sql.connector.expressions.NamedReference
import org.apache.spark.sql.connector.expressions.filter.Predicate
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.types.StructType

/**
 * Stands in the logical plan for a scan of Iceberg's that Gyre will read. Asked whether it is
 * columnar, Iceberg's own plans its tasks and broadcasts its table, and Spark asks for each copy of
 * a plan: in a runtime filter, and after each adaptive stage.
 */
private final case class AdoptedScan(files: IcebergFiles)
    extends SupportsReportStatistics
    with SupportsRuntimeV2Filtering {
  override def readSchema(): StructType = files.stock.readSchema()

  override def description(): String = files.stock.description()

  override def toBatch: Batch = files.stock.toBatch

  override def columnarSupportMode(): Scan.ColumnarSupportMode = Scan.ColumnarSupportMode.SUPPORTED

  private lazy val statistics =
    files.stock.asInstanceOf[SupportsReportStatistics].estimateStatistics()

  override def estimateStatistics(): Statistics = statistics

  override def filterAttributes(): Array[NamedReference] = Array.empty

  /** Runtime filters only save work, and go to the scan that takes this one's place. */
  override def filter(predicates: Array[Predicate]): Unit = ()
}
