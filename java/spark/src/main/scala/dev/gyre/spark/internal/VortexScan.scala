package dev.gyre.spark.internal

import java.util.OptionalLong

import org.apache.commons.lang3.StringUtils
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.{
  And,
  Attribute,
  AttributeReference,
  BoundReference,
  ExprId,
  Expression
}
import org.apache.spark.sql.catalyst.expressions.Predicate.createInterpreted
import org.apache.spark.sql.connector.expressions.filter.Predicate
import org.apache.spark.sql.connector.expressions.{Expressions, NamedReference}
import org.apache.spark.sql.connector.metric.CustomMetric
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.execution.datasources.{FilePartition, PartitionDirectory}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.internal.connector.SupportsMetadata
import org.apache.spark.sql.types.StructType

/** A planned read of Vortex files. */
private[internal] final class VortexScan(
    spark: SparkSession,
    rowCounts: RowCountEstimator,
    source: ScanSource,
    pushed: Pushed
) extends SupportsReportStatistics
    with SupportsRuntimeV2Filtering
    with SupportsMetadata {
  private val partitionSchema = source.partitionSchema
  private val (stored, partitions, metadata) = {
    val dataNames = source.dataSchema.names.toSet
    val (data, others) = pushed.columns.partition(field => dataNames(field.name))
    val (partition, hidden) = others.partition(field => partitionSchema.names.contains(field.name))
    (StructType(data), StructType(partition), hidden.headOption)
  }

  private def conf: SQLConf = spark.sessionState.conf

  private lazy val hadoopConf = spark.sessionState.newHadoopConfWithOptions(source.options)

  private lazy val listing: Seq[PartitionDirectory] =
    source.location.listFiles(pushed.partitionFilters, Nil)

  override def readSchema(): StructType =
    pushed.aggregate.fold(StructType(stored ++ partitions ++ metadata))(_.schema)

  override def columnarSupportMode(): Scan.ColumnarSupportMode = Scan.ColumnarSupportMode.SUPPORTED

  override def supportedCustomMetrics(): Array[CustomMetric] = ScanMetrics.All.toArray[CustomMetric]

  /** Scaled as Spark scales Parquet's, so that joins are planned alike. */
  private lazy val sizeInBytes: Long = {
    val rowOverhead = 8.0
    val share = (rowOverhead + readSchema().defaultSize) /
      (rowOverhead + source.dataSchema.defaultSize + partitionSchema.defaultSize)
    (listing
      .flatMap(_.files)
      .map(_.getLen)
      .sum
      .toDouble * conf.fileCompressionFactor * share).ceil.toLong
  }

  private lazy val rowCount: Option[Long] =
    if (pushed.aggregate.isDefined) None
    else rowCounts.estimate(listing.flatMap(_.files), hadoopConf)

  override def estimateStatistics(): Statistics = new Statistics {
    override def sizeInBytes(): OptionalLong = OptionalLong.of(VortexScan.this.sizeInBytes)
    override def numRows(): OptionalLong = rowCount.fold(OptionalLong.empty)(OptionalLong.of)
  }

  override def filterAttributes(): Array[NamedReference] = {
    // Spark gives a join key one runtime filter. Data columns must not take the place of partition
    // pruning on the far side of a small table, nor that of a Bloom filter on a huge one.
    val takesKeys = sizeInBytes > conf.autoBroadcastJoinThreshold &&
      sizeInBytes < conf.getConf(SQLConf.RUNTIME_BLOOM_FILTER_APPLICATION_SIDE_SCAN_SIZE_THRESHOLD)
    val columns =
      if (pushed.aggregate.isDefined || pushed.limit.isDefined || pushed.topN.isDefined) Nil
      else
        partitions ++ stored.filter(field => takesKeys && NativeValues.hasLiterals(field.dataType))
    columns.map(field => Expressions.column(s"`${field.name.replace("`", "``")}`")).toArray
  }

  // Several plan nodes can share this scan, each with its own runtime filters. Spark asks for a
  // batch right after it hands them over, so they go to that batch and no other.
  private val offered = ThreadLocal.withInitial[Seq[Predicate]](() => Nil)

  override def filter(predicates: Array[Predicate]): Unit = offered.set(predicates.toSeq)

  override def toBatch: Batch =
    try VortexBatch(this, offered.get)
    finally offered.remove()

  def plan(runtimeFilters: Seq[Predicate]): Array[InputPartition] = {
    val directories = RuntimeFilters
      .on(partitionSchema, runtimeFilters)
      .reduceOption[Expression](And)
      .fold(listing) { keys =>
        val test = createInterpreted(keys.transform { case column: Attribute =>
          BoundReference(partitionSchema.fieldIndex(column.name), column.dataType, nullable = true)
        })
        listing.filter(directory => test.eval(directory.values))
      }
    val tasks =
      SplitPlanner.plan(spark, directories, FileMetadata.splitTest(pushed.metadataFilters))
    val joinKeys = RuntimeFilters.pack(RuntimeFilters.on(stored, runtimeFilters))
    // With no files left, a count still has to come out as 0.
    val atLeastOne =
      if (tasks.isEmpty && pushed.aggregate.isDefined) Seq(FilePartition(0, Array.empty)) else tasks
    atLeastOne.map(VortexPartition(_, joinKeys)).toArray
  }

  lazy val readerFactory: PartitionReaderFactory = new VortexReaderFactory(
    ReadContext(spark, source.options, hadoopConf, source.dataSchema, partitionSchema),
    ReadPlan(
      StructType(stored ++ partitions),
      metadata,
      pushed.conditions,
      pushed.limit,
      pushed.topN,
      pushed.aggregate
    )
  )

  override def getMetaData(): Map[String, String] = {
    def listed(items: Iterable[Any]) = items.mkString("[", ", ", "]")
    val roots = SparkInternals.locationText(source.location, conf.maxMetadataStringLength)
    Map(
      "Format" -> VortexFileFormat.ShortName,
      "Location" -> s"${source.location.getClass.getSimpleName}$roots",
      "PartitionFilters" -> listed(pushed.partitionFilters ++ pushed.metadataFilters),
      "PushedFilters" -> listed(pushed.conditions.exact),
      "PruningFilters" -> listed(pushed.conditions.hints),
      "ReadSchema" -> readSchema().catalogString
    ) ++
      pushed.limit.map("PushedLimit" -> _.toString) ++
      pushed.topN.map("PushedTopN" -> _.toString) ++
      pushed.aggregate.map(each => "PushedAggregation" -> listed(each.measures)) ++
      pushed.aggregate.map(each => "PushedGroupBy" -> listed(each.groups.map(_.name)))
  }

  override def description(): String = getMetaData().toSeq.sorted
    .map { case (key, value) =>
      s"$key: ${StringUtils.abbreviate(value, conf.maxMetadataStringLength)}"
    }
    .mkString("VortexScan ", ", ", "")

  /** All that decides the rows, without the ids that tell two mentions of a table apart. */
  private lazy val identity = {
    val ids = (source.dataSchema ++ partitionSchema).map(_.name).zipWithIndex.toMap
    def canonical(filters: Seq[Expression]) = filters.map {
      _.transform { case column: AttributeReference =>
        column.withExprId(ExprId(ids.getOrElse(column.name, -1).toLong))
      }.canonicalized
    }.toSet
    val filters = Seq(
      pushed.partitionFilters,
      pushed.metadataFilters,
      pushed.conditions.exact,
      pushed.conditions.hints
    )
    (source, readSchema(), filters.map(canonical), pushed.limit, pushed.topN, pushed.aggregate)
  }

  override def equals(other: Any): Boolean = other match {
    case that: VortexScan => identity == that.identity
    case _ => false
  }

  override def hashCode(): Int = identity.hashCode
}

/** Spark reuses an exchange when the batches below it are equal. */
private final case class VortexBatch(scan: VortexScan, runtimeFilters: Seq[Predicate])
    extends Batch {
  override def planInputPartitions(): Array[InputPartition] = scan.plan(runtimeFilters)

  override def createReaderFactory(): PartitionReaderFactory = scan.readerFactory
}
