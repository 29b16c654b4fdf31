package dev.gyre.spark.internal.scan

import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.connector.metric.{CustomMetric, CustomTaskMetric}
import org.apache.spark.sql.connector.read.{InputPartition, PartitionReaderFactory}
import org.apache.spark.sql.types.StructType

/**
 * The Vortex files of one scan, as a file index or Iceberg has listed them. All pushdown is done on
 * top of this, in one way for both. Two that are equal hold the same rows.
 */
private[gyre] trait PlannedFiles {

  /** The columns that can be read, with the nested fields that the query uses. */
  def readSchema(): StructType

  /** Those of them that a native filter can test. */
  def testable: StructType

  /** The columns by whose values whole files can be left out. */
  def partitionColumns: Set[String]

  /** About how many rows the files hold, from the listing alone. */
  def estimatedRows: Long

  /** A closer figure, which may cost a few reads. */
  def countRows(): Long = estimatedRows

  /** Whether the listing holds only rows that meet this condition. */
  def guarantees(condition: Expression): Boolean

  /** Whether a failure can be passed over, so that a file's rows may be missing from the result. */
  def skipsDamage: Boolean

  /** What `EXPLAIN` shows of the listing. */
  def details: Map[String, String]

  /** Packs the files into tasks, without those that cannot hold a row that meets `runtime`. */
  def partitions(runtime: Seq[Expression]): Array[InputPartition]

  def readerFactory(request: ScanRequest): PartitionReaderFactory

  /** The metrics that the SQL UI shows beside Gyre's own. */
  def listingMetrics: Array[CustomMetric] = Array.empty

  def listingMetricValues: Array[CustomTaskMetric] = Array.empty
}
