package dev.gyre.spark.internal.comet

import dev.gyre.spark.internal.rules.{CometFeed, GyreScan}
import org.apache.comet.CometConf
import org.apache.comet.CometSparkSessionExtensions.{hasFallbackReason, withFallbackReason}
import org.apache.spark.sql.catalyst.expressions.{
  Expression,
  InputFileBlockLength,
  InputFileBlockStart,
  InputFileName
}
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.{ColumnarToRowExec, ColumnarToRowTransition, SparkPlan}
import org.apache.spark.sql.internal.SQLConf

/** Chooses the scans of a plan that give Arrow to Comet. */
final class FeedComet extends CometFeed {

  override def isOn(conf: SQLConf): Boolean =
    CometConf.COMET_EXEC_ENABLED.get(conf) && CometConf.COMET_NATIVE_SCAN_ENABLED.get(conf) &&
      CometCalls.isLoaded(conf)

  override def prefersScan(
      plan: SparkPlan,
      partial: BaseAggregateExec,
      keys: Seq[Expression],
      node: BatchScanExec
  ): Boolean =
    TotalsChoice.prefersScan(plan, partial, keys, node)

  override def offerScans(plan: SparkPlan): SparkPlan = plan.transformUp {
    // A scan that was declined stays so when the rule sees its stage alone.
    case GyreScan(node, _) if !hasFallbackReason(node) =>
      obstacle(node, plan).fold[SparkPlan](offer(node))(withFallbackReason(node, _))
  }

  private def offer(node: BatchScanExec) = {
    val scan = CometVortexScanExec.of(node, CometConf.COMET_BATCH_SIZE.get(node.conf))
    scan.copyTagsFrom(node)
    OfferedScan(scan)
  }

  private def obstacle(node: BatchScanExec, plan: SparkPlan): Option[String] =
    if (plan.exists(asksForItsFile)) Some("Comet's operators lose track of a row's input file")
    else
      node.output.find(column => !CometTypes.takes(column.dataType)).map { column =>
        s"Comet does not take column ${column.name} of type ${column.dataType.simpleString}"
      }

  private def asksForItsFile(operator: SparkPlan): Boolean = operator.expressions.exists(_.exists {
    case _: InputFileName | _: InputFileBlockStart | _: InputFileBlockLength => true
    case _ => false
  })

  override def takeBackUnused(plan: SparkPlan): SparkPlan = plan.transformUp {
    case OfferedScan(scan) => scan
    case toRows: ColumnarToRowTransition =>
      toRows.child match {
        case scan: CometVortexScanExec =>
          val node = scan.forSpark
          node.copyTagsFrom(scan)
          ColumnarToRowExec(node)
        case _ => toRows
      }
  }
}
