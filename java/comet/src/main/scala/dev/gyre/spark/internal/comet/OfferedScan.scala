package dev.gyre.spark.internal.comet

import org.apache.comet.rules.CometContribScanMarker
import org.apache.comet.serde.CometOperatorSerde
import org.apache.comet.serde.OperatorOuterClass.Operator
import org.apache.comet.serde.operator.CometSink
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Attribute
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.comet.{CometNativeExec, CometScanWrapper}
import org.apache.spark.sql.execution.{SparkPlan, UnaryExecNode}
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * Asks Comet's rule to make a scan an input of its native plan, and is dropped when it has. The
 * scan cannot ask for itself: the rule would then overlook its join keys, and Spark drop them.
 */
private final case class OfferedScan(child: SparkPlan)
    extends UnaryExecNode
    with CometContribScanMarker {

  override def scanHandler: CometOperatorSerde[_ <: SparkPlan] = OfferedScan.Handler

  override def output: Seq[Attribute] = child.output

  override def outputPartitioning: Partitioning = child.outputPartitioning

  override def supportsColumnar: Boolean = true

  override protected def doExecute(): RDD[InternalRow] = child.execute()

  override protected def doExecuteColumnar(): RDD[ColumnarBatch] = child.executeColumnar()

  override protected def withNewChildInternal(scan: SparkPlan): SparkPlan = copy(scan)
}

private object OfferedScan {
  private object Handler extends CometSink[OfferedScan] {
    override protected def scanFieldType(declared: DataType): DataType =
      CometTypes.allowingNulls(declared)

    override def createExec(native: Operator, offer: OfferedScan): CometNativeExec =
      CometScanWrapper(native, offer.child)
  }
}
