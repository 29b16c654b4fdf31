package dev.gyre.spark.internal.rules

import dev.gyre.spark.internal.scan.PushedScan
import org.apache.spark.sql.catalyst.expressions.{AttributeReference, AttributeSet}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.types.StructType

/** Matches a scan node that Gyre has taken over. */
private[gyre] object GyreScan {
  def unapply(plan: SparkPlan): Option[(BatchScanExec, PushedScan)] = plan match {
    case node: BatchScanExec => Some(node.scan).collect { case scan: PushedScan => (node, scan) }
    case _ => None
  }

  /** The columns of a scan node that are among `used`, and their fields in its request. */
  def narrowed(
      node: BatchScanExec,
      scan: PushedScan,
      used: AttributeSet
  ): (Seq[AttributeReference], StructType) = {
    val (output, fields) =
      node.output.zip(scan.request.columns).filter(c => used.contains(c._1)).unzip
    (output, StructType(fields))
  }
}
