package dev.gyre.spark.internal

import java.util.ServiceLoader

import dev.gyre.spark.internal.Converters._
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.connector.metric.{CustomMetric, CustomTaskMetric}
import org.apache.spark.sql.connector.read.{InputPartition, PartitionReaderFactory, Scan}
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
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

/** The service through which the rules reach the Iceberg module, which depends on this one. */
private[gyre] trait ScanAdapter {

  /**
   * Returns nothing for a scan that has no Vortex files, and else its files or the reason why its
   * own reader must read them.
   *
   * @param node
   *   the scan's place in the physical plan, once there is one
   */
  def adapt(scan: Scan, node: Option[BatchScanExec]): Option[Either[String, PlannedFiles]]

  /** The same scan, with a reason that [[adapt]] gave in its description. */
  def annotate(scan: Scan, reason: String): Scan
}

private[internal] object ScanAdapter {
  val Installed: Option[ScanAdapter] =
    ServiceLoader.load(classOf[ScanAdapter], getClass.getClassLoader).asScala.headOption

  /** Finds the files of a scan of any kind; see [[ScanAdapter.adapt]]. */
  def filesOf(scan: Scan, node: Option[BatchScanExec]): Option[Either[String, PlannedFiles]] =
    scan match {
      case plain: FileIndexScan => Some(Right(plain)).filter(_ => !plain.aggregates)
      case other => Installed.flatMap(_.adapt(other, node))
    }
}
