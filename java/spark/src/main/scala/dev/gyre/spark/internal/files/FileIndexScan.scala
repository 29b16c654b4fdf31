package dev.gyre.spark.internal.files

import java.util.OptionalLong

import dev.gyre.spark.internal.pushdown.{PackedConditions, PartitionTest}
import dev.gyre.spark.internal.scan.{DistinctBatch, PlannedFiles, PushedScan, ScanRequest, TaskPlan}
import dev.gyre.spark.internal.settings.VortexOptions
import dev.gyre.spark.internal.shim.SparkInternals
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.connector.expressions.filter.Predicate
import org.apache.spark.sql.connector.expressions.{Expressions, NamedReference}
import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.execution.datasources.{FileIndex, FilePartition, PartitionDirectory}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.internal.connector.SupportsMetadata
import org.apache.spark.sql.types.StructType

/** The files of a table, their columns other than the partition's, and the read's options. */
private[internal] final case class FileSource(
    location: FileIndex,
    dataSchema: StructType,
    partitionSchema: StructType,
    options: Map[String, String]
)

/** The files and columns of a table that the optimiser has asked for. */
private[internal] final case class FileSelection(
    columns: StructType,
    partitionFilters: Seq[Expression] = Nil,
    metadataFilters: Seq[Expression] = Nil,
    aggregate: Option[PartialAggregate] = None
)

/** Plain Vortex files, as one of Spark's file indexes lists them. */
private[internal] final class FileIndexScan(
    spark: SparkSession,
    source: FileSource,
    selection: FileSelection
) extends PlannedFiles
    with SupportsReportStatistics
    with SupportsRuntimeV2Filtering
    with SupportsMetadata {
  private val partitionSchema = source.partitionSchema

  private def conf: SQLConf = spark.sessionState.conf

  private lazy val hadoopConf = spark.sessionState.newHadoopConfWithOptions(source.options)

  private lazy val listing: Seq[PartitionDirectory] =
    source.location.listFiles(selection.partitionFilters, Nil)

  /** Whether the scan gives partial aggregates, after which nothing more can be pushed into it. */
  def aggregates: Boolean = selection.aggregate.isDefined

  override def readSchema(): StructType = selection.aggregate.fold(selection.columns)(_.schema)

  override lazy val testable: StructType = {
    val inTable = partitionColumns ++ source.dataSchema.names
    StructType(selection.columns.filter(field => inTable(field.name)))
  }

  override lazy val partitionColumns: Set[String] = partitionSchema.names.toSet

  override def guarantees(condition: Expression): Boolean =
    selection.partitionFilters.exists(_.semanticEquals(condition))

  override def skipsDamage: Boolean =
    VortexOptions(spark, source.options).fileSource.ignoreCorruptFiles

  override def partitions(runtime: Seq[Expression]): Array[InputPartition] = {
    val mayMatch = PartitionTest(runtime, partitionSchema)
    val tasks = SplitPlanner.plan(
      spark,
      listing.filter(directory => mayMatch(directory.values)),
      FileMetadata.splitTest(selection.metadataFilters)
    )
    val forTasks = PackedConditions.broadcast(spark, runtime, testable)
    // With no files left, a count still has to come out as 0.
    val atLeastOne = if (tasks.isEmpty && aggregates) Seq(FilePartition(0, Array.empty)) else tasks
    atLeastOne.map(SplitsPartition(_, forTasks)).toArray
  }

  override def readerFactory(request: ScanRequest): PartitionReaderFactory = {
    val context = ReadContext(spark, source.options, hadoopConf, source.dataSchema, partitionSchema)
    new SplitsReaderFactory(context, TaskPlan.of(request, testable), selection.aggregate)
  }

  override def details: Map[String, String] = {
    val roots = SparkInternals.locationText(source.location, conf.maxMetadataStringLength)
    Map(
      "Format" -> VortexFileFormat.ShortName,
      "Location" -> s"${source.location.getClass.getSimpleName}$roots",
      "PartitionFilters" ->
        PushedScan.listed(selection.partitionFilters ++ selection.metadataFilters)
    ) ++ selection.aggregate.toSeq.flatMap { aggregate =>
      Seq(
        "PushedAggregation" -> PushedScan.listed(aggregate.measures),
        "PushedGroupBy" -> PushedScan.listed(aggregate.groups.map(_.name))
      )
    }
  }

  private lazy val storedBytes = listing.flatMap(_.files).map(_.getLen).sum

  override def estimatedRows: Long = {
    val usualCompression = 6
    storedBytes * usualCompression / source.dataSchema.defaultSize.max(usualCompression)
  }

  override def countRows(): Long =
    RowCountEstimator.estimate(listing.flatMap(_.files), hadoopConf).getOrElse(estimatedRows)

  /** Scaled as Spark scales Parquet's, so that joins are planned alike. */
  private lazy val sizeInBytes: Long = {
    val rowOverhead = 8.0
    val share = (rowOverhead + readSchema().defaultSize) /
      (rowOverhead + source.dataSchema.defaultSize + partitionSchema.defaultSize)
    (storedBytes.toDouble * conf.fileCompressionFactor * share).ceil.toLong
  }

  /** It costs a few footers, and only the cost-based optimiser uses it. */
  private lazy val rowCount: Option[Long] =
    if (aggregates || !(conf.cboEnabled || conf.planStatsEnabled)) None
    else RowCountEstimator.estimate(listing.flatMap(_.files), hadoopConf)

  override def estimateStatistics(): Statistics = new Statistics {
    override def sizeInBytes(): OptionalLong = OptionalLong.of(FileIndexScan.this.sizeInBytes)
    override def numRows(): OptionalLong = rowCount.fold(OptionalLong.empty)(OptionalLong.of)
  }

  /** Has Spark offer join keys for partition columns. [[OfferJoinKeys]] does so for the others. */
  override def filterAttributes(): Array[NamedReference] = selection.columns.names
    .filter(name => partitionColumns(name) && !aggregates)
    .map(name => Expressions.column(s"`${name.replace("`", "``")}`"))

  /** The keys go to the [[PushedScan]] that takes this one's place. */
  override def filter(predicates: Array[Predicate]): Unit = ()

  private lazy val asItIs = PushedScan(this, ScanRequest(readSchema()))

  override def toBatch: Batch = DistinctBatch(asItIs.toBatch)

  override def columnarSupportMode(): Scan.ColumnarSupportMode = asItIs.columnarSupportMode()

  override def supportedCustomMetrics(): Array[CustomMetric] = asItIs.supportedCustomMetrics()

  override def getMetaData(): Map[String, String] = asItIs.getMetaData()

  override def description(): String = asItIs.description()

  private lazy val identity = {
    val columns = StructType(source.dataSchema ++ partitionSchema)
    val filters = selection.partitionFilters ++ selection.metadataFilters
    (source, readSchema(), filters.map(PushedScan.canonical(_, columns)).toSet, selection.aggregate)
  }

  override def equals(other: Any): Boolean = other match {
    case that: FileIndexScan => identity == that.identity
    case _ => false
  }

  override def hashCode(): Int = identity.hashCode
}
