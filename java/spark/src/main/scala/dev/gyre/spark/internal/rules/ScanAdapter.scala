package dev.gyre.spark.internal.rules

import java.util.ServiceLoader

import dev.gyre.spark.internal.files.FileIndexScan
import dev.gyre.spark.internal.scan.PlannedFiles
import dev.gyre.spark.internal.shim.Converters._
import org.apache.spark.sql.connector.read.Scan
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec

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

  /** A scan of the same rows that is cheaper to plan, if [[adapt]] would give its files. */
  def adopt(scan: Scan): Option[Scan]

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
