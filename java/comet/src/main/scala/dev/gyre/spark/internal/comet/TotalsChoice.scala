package dev.gyre.spark.internal.comet

import scala.collection.mutable
import scala.util.{Try, Using}

import dev.gyre.spark.internal.rules.GyreScan
import dev.gyre.spark.internal.scan.{FirstRows, PushedScan, ScanRequest}
import org.apache.comet.serde.QueryPlanSerde
import org.apache.spark.sql.catalyst.expressions.{
  AttributeSet,
  Expression,
  UnsafeProjection,
  UnsafeRow
}
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.joins.BaseJoinExec

/**
 * Chooses between a scan's partial aggregate and Comet's own.
 *
 * The scan's is the faster, but Comet finishes counts and decimals only if it began them. Spark
 * then runs the final aggregate and a join above it, which for many rows costs more than was
 * gained.
 */
private object TotalsChoice {
  private val SampleRows = 16384
  private val FewGroups = 1024

  def prefersScan(
      plan: SparkPlan,
      partial: BaseAggregateExec,
      keys: Seq[Expression],
      node: BatchScanExec
  ): Boolean = {
    def cometFinishes = partial.output.forall(column => CometTypes.takes(column.dataType)) &&
      QueryPlanSerde
        .aggsNotSupportingSparkPartialToNativeFinal(partial.aggregateExpressions)
        .isEmpty
    def isJoined = plan.exists(join => join.isInstanceOf[BaseJoinExec] && join.exists(_ eq partial))
    // A file that cannot be read, or a key that cannot be computed, is for the query to report.
    cometFinishes || !isJoined && (keys.isEmpty || Try(areFew(keys, node)).getOrElse(false))
  }

  /** Counts the groups among the table's first rows, on the driver. No statistics say that. */
  private def areFew(keys: Seq[Expression], node: BatchScanExec): Boolean = {
    val scan = node.scan.asInstanceOf[PushedScan]
    val (input, fields) = GyreScan.narrowed(node, scan, AttributeSet(keys))
    val keyOf = UnsafeProjection.create(keys, input)
    val readers =
      scan.files.readerFactory(ScanRequest(fields, delivery = FirstRows(SampleRows)))
    val groups = mutable.Set.empty[UnsafeRow]
    for (first <- scan.files.partitions(Nil).headOption)
      Using.resource(readers.createColumnarReader(first)) { reader =>
        while (groups.size <= FewGroups && reader.next())
          reader.get().rowIterator().forEachRemaining { row =>
            val key = keyOf(row)
            if (!groups(key)) groups += key.copy()
          }
      }
    groups.size <= FewGroups
  }
}
