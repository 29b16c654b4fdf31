package dev.gyre.iceberg.spark.internal.scan

import dev.gyre.spark.internal.rules.ScanAdapter
import dev.gyre.spark.internal.scan.PlannedFiles
import org.apache.spark.sql.connector.read.Scan
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec

/** Recognises Iceberg's scans by name, since it is loaded where there is no Iceberg too. */
final class IcebergScanAdapter extends ScanAdapter {

  /**
   * The scans of queries, and those with which row-level commands find their rows. A scan that
   * copies files for a rewrite is of another class, and must give every row.
   */
  private val RowScans = Set("SparkBatchQueryScan", "SparkIncrementalAppendScan")
    .map("org.apache.iceberg.spark.source." + _)

  override def adapt(
      scan: Scan,
      node: Option[BatchScanExec]
  ): Option[Either[String, PlannedFiles]] = scan match {
    case adopted: AdoptedScan => Some(Right(adopted.files))
    case _ => if (isRowScan(scan)) IcebergFiles.of(scan, node) else None
  }

  override def adopt(scan: Scan): Option[Scan] =
    if (isRowScan(scan)) IcebergFiles.of(scan, None).flatMap(_.toOption).map(AdoptedScan) else None

  private def isRowScan(scan: Scan) = RowScans(scan.getClass.getName) && isVisible(scan.getClass)

  /** An Iceberg in a loader below Gyre's has no Vortex files, and its classes cannot be named. */
  private def isVisible(scan: Class[_]): Boolean =
    try Class.forName(scan.getName, false, getClass.getClassLoader) eq scan
    catch { case _: ClassNotFoundException => false }

  override def annotate(scan: Scan, reason: String): Scan = new DeclinedScan(scan, reason)
}
