package dev.gyre.spark.internal.comet

import scala.reflect.ClassTag

import dev.gyre.spark.internal.scan.PushedScan
import org.apache.arrow.memory.BufferAllocator
import org.apache.arrow.vector.ipc.ArrowReader
import org.apache.spark.rdd.RDD
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{AttributeReference, Expression}
import org.apache.spark.sql.catalyst.plans.physical.Partitioning
import org.apache.spark.sql.comet.CometPlan
import org.apache.spark.sql.comet.execution.arrow.CometNativeArrowSource
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.metric.SQLMetric
import org.apache.spark.sql.execution.{ColumnarToRowExec, LeafExecNode, SparkPlan}

/**
 * A scan of Vortex files that Comet's operators read as an Arrow C stream.
 *
 * @param runtimeFilters
 *   kept outside `node`, where the rules that plan subqueries find them
 * @param node
 *   Spark's node for a `PushedScan`. It plans the tasks, and counts what they read
 */
private[gyre] final case class CometVortexScanExec(
    output: Seq[AttributeReference],
    runtimeFilters: Seq[Expression],
    @transient node: BatchScanExec,
    batchRows: Int
) extends LeafExecNode
    with CometPlan
    with CometNativeArrowSource {

  /** The same scan, for Spark's own operators. */
  def forSpark: BatchScanExec = node.copy(output = output, runtimeFilters = runtimeFilters)

  private def scan = node.scan.asInstanceOf[PushedScan]

  @transient private lazy val forComet = {
    val form = CometVectors(CometTypes.columns(output), batchRows)
    forSpark.copy(scan = scan.copy(request = scan.request.copy(form = form)))
  }

  override def supportsColumnar: Boolean = true

  override def outputPartitioning: Partitioning = forComet.outputPartitioning

  override lazy val metrics: Map[String, SQLMetric] = forComet.metrics

  override protected def mapToReaders[T: ClassTag](
      consume: (String, BufferAllocator => ArrowReader) => Iterator[T]
  ): RDD[T] = {
    // At run time those two are Comet's renamed classes.
    val untyped = consume.asInstanceOf[(String, AnyRef => AnyRef) => Iterator[T]]
    val (name, columns, rows) = (nodeName, CometTypes.columns(output), batchRows)
    // Totals are few, and some come from Spark's own arithmetic, so they are copied.
    val givesTotals = scan.request.delivery.totals.isDefined
    forComet.executeColumnar().mapPartitions { batches =>
      if (givesTotals) untyped(name, CometCalls.copyingReader(_, columns, batches, rows))
      else untyped(name, new ArrowBatchReader(_, columns, batches))
    }
  }

  override protected def doExecute(): RDD[InternalRow] = ColumnarToRowExec(this).execute()

  override protected def doCanonicalize(): SparkPlan =
    CometVortexScanExec.of(forSpark.canonicalized.asInstanceOf[BatchScanExec], batchRows)

  override def nodeName: String = "CometVortexScan"

  override def simpleString(maxFields: Int): String =
    nodeName + forSpark.simpleString(maxFields).stripPrefix("BatchScan")

  override def verboseStringWithOperatorId(): String =
    formattedNodeName + forSpark.verboseStringWithOperatorId().stripLeading.dropWhile(_ != '\n')
}

private[gyre] object CometVortexScanExec {
  def of(node: BatchScanExec, batchRows: Int): CometVortexScanExec =
    CometVortexScanExec(
      node.output,
      node.runtimeFilters,
      node.copy(runtimeFilters = Nil),
      batchRows
    )
}
