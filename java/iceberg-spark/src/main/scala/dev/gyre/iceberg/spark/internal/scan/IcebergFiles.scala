package dev.gyre.iceberg.spark.internal.scan

import dev.gyre.iceberg.internal.IcebergVersion
import dev.gyre.iceberg.internal.read.BatchSize
import dev.gyre.spark.internal.pushdown.PackedConditions
import dev.gyre.spark.internal.scan.{PlannedFiles, ScanRequest, TaskPlan}
import dev.gyre.spark.internal.settings.VortexOptions
import dev.gyre.spark.internal.shim.Converters._
import org.apache.iceberg.{MetadataColumns, ScanTask}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.connector.metric.{CustomMetric, CustomTaskMetric}
import org.apache.spark.sql.connector.read.{InputPartition, PartitionReaderFactory, Scan}
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.types.StructType

/**
 * The files that Iceberg's own scan has planned, when all of them are Vortex. That scan is never
 * changed, so snapshots, branches and a write's conflict checks all stay Iceberg's.
 */
private final case class IcebergFiles(stock: Scan)(node: Option[BatchScanExec])
    extends PlannedFiles {
  private val spark = SparkSession.active
  private val projection = IcebergInternals.projection(stock)

  // Each planning of partitions broadcasts the table, and a node has done one.
  private lazy val planned: Seq[InputPartition] =
    node.fold(stock.toBatch.planInputPartitions().toSeq)(_.inputPartitions)

  override def readSchema(): StructType = stock.readSchema()

  override def testable: StructType = stock.readSchema()

  override lazy val partitionColumns: Set[String] = {
    val specs = IcebergInternals.table(stock).specs.values.asScala
    val identities = specs.flatMap(_.identitySourceIds.asScala).map(_.intValue)
    identities.flatMap(id => Option(projection.asStruct.field(id))).map(_.name).toSet
  }

  override lazy val estimatedRows: Long =
    IcebergInternals.tasks(stock).map(_.estimatedRowsCount).sum

  /** Iceberg takes the filters that its listing settles out of the plan itself. */
  override def guarantees(condition: Expression): Boolean = false

  override def skipsDamage: Boolean = false

  override def details: Map[String, String] = Map("Files" -> stock.description())

  override def partitions(runtime: Seq[Expression]): Array[InputPartition] = {
    val pruner = new TaskPruner(runtime, projection)
    val forTasks = PackedConditions.broadcast(spark, runtime, testable)
    val kept = planned.map(p => TaskSplits(p, IcebergInternals.tasks(p).filter(pruner.mayMatch)))
    val joiner = new SplitJoiner(
      spark.sparkContext.defaultParallelism,
      IcebergInternals.readConf(stock).splitSize
    )
    joiner(kept).map(task => IcebergPartition(task.stock, task.splits.toArray, forTasks)).toArray
  }

  override def readerFactory(request: ScanRequest): PartitionReaderFactory = {
    val conf = IcebergInternals.readConf(stock)
    val settings = IcebergReadSettings(
      projection,
      conf.caseSensitive,
      BatchSize.inWholeBlocks(conf.parquetBatchSize),
      VortexOptions(spark, Map.empty).memoryBudget
    )
    new IcebergReaderFactory(TaskPlan.of(request, testable), settings)
  }

  override def listingMetrics: Array[CustomMetric] = stock.supportedCustomMetrics()

  override def listingMetricValues: Array[CustomTaskMetric] = stock.reportDriverMetrics()
}

private object IcebergFiles {

  /** See [[ScanAdapter.adapt]]. */
  def of(scan: Scan, node: Option[BatchScanExec]): Option[Either[String, IcebergFiles]] =
    if (!IcebergVersion.isTested) None
    else if (!IcebergInternals.tasks(scan).exists(isVortex)) None
    else Some(obstacle(scan, node).toLeft(IcebergFiles(scan)(node)))

  private def isVortex(task: ScanTask): Boolean =
    task.isFileScanTask && !task.isDataTask && task.asFileScanTask.file.format.name == "VORTEX"

  private def obstacle(scan: Scan, node: Option[BatchScanExec]): Option[String] =
    if (!IcebergInternals.tasks(scan).forall(isVortex))
      Some("some of the files are not Vortex")
    else if (!IcebergInternals.readConf(scan).parquetVectorizationEnabled)
      Some("vectorization is off")
    else if (
      IcebergInternals.projection(scan).findField(MetadataColumns.IS_DELETED.fieldId) != null
    )
      Some("the query asks for _deleted")
    else node.flatMap(_.ordering).filter(_.nonEmpty).map(_ => "the scan promises sorted rows")
}
