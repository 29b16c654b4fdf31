package dev.gyre.spark.internal.rules

import dev.gyre.spark.internal.scan.PushedScan
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec

/** Matches a scan node that Gyre has taken over. */
private[gyre] object GyreScan {
  def unapply(plan: SparkPlan): Option[(BatchScanExec, PushedScan)] = plan match {
    case node: BatchScanExec => Some(node.scan).collect { case scan: PushedScan => (node, scan) }
    case _ => None
  }
}
