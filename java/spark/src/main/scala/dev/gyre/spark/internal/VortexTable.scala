package dev.gyre.spark.internal

import java.util

import dev.gyre.spark.internal.Converters._
import org.apache.hadoop.fs.FileStatus
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.catalog.{
  MetadataColumn,
  SupportsMetadataColumns,
  TableCapability
}
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.connector.write.{LogicalWriteInfo, WriteBuilder}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.v2.FileTable
import org.apache.spark.sql.types.{DataType, StructType}
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/** Vortex files as a V2 table, which is what gets exact filters, limits and aggregates pushed. */
private[internal] sealed abstract class VortexTable(
    spark: SparkSession,
    options: CaseInsensitiveStringMap,
    paths: Seq[String],
    userSchema: Option[StructType]
) extends FileTable(spark, options, paths, userSchema)
    with SupportsMetadataColumns {

  /** What lists the files of a scan. */
  def location: FileIndex

  private val rowCounts = new RowCountEstimator

  override def newScanBuilder(scanOptions: CaseInsensitiveStringMap): ScanBuilder = {
    val partitionNames = location.partitionSchema.map(_.name)
    val stored =
      dataSchema.filterNot(f => partitionNames.exists(spark.sessionState.conf.resolver(_, f.name)))
    val all = asMap(options) ++ asMap(scanOptions)
    new VortexScanBuilder(spark, rowCounts, ScanSource(location, StructType(stored), all))
  }

  override def inferSchema(files: Seq[FileStatus]): Option[StructType] =
    SchemaInference.infer(spark, asMap(options), files)

  private def asMap(map: CaseInsensitiveStringMap) = map.asCaseSensitiveMap.asScala.toMap

  override def metadataColumns(): Array[MetadataColumn] = Array(new MetadataColumn {
    override def name(): String = FileFormat.METADATA_NAME
    override def dataType(): DataType = FileMetadata.Schema
    override def isNullable: Boolean = false
  })

  override def canRenameConflictingMetadataColumns: Boolean = true

  override def capabilities: util.Set[TableCapability] = util.EnumSet.of(TableCapability.BATCH_READ)

  override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder =
    throw new UnsupportedOperationException("Spark writes files through the fallback format")

  override def supportsDataType(dataType: DataType): Boolean = VortexFileFormat.stores(dataType)

  override def formatName: String = VortexFileFormat.Name

  override def fallbackFileFormat: Class[_ <: FileFormat] = classOf[VortexFileFormat]
}

private[internal] object VortexTable {

  /** Spark plans a V2 scan in time that grows with the square of the columns that it reads. */
  val MaxColumns = 1000
}

/** The files at some paths. */
private[internal] final case class PathTable(
    name: String,
    spark: SparkSession,
    options: CaseInsensitiveStringMap,
    paths: Seq[String],
    userSchema: Option[StructType]
) extends VortexTable(spark, options, paths, userSchema) {
  override def location: FileIndex = fileIndex

  /** A wide table starts out in V1. The planning rules move narrow queries on it to V2. */
  override def capabilities: util.Set[TableCapability] =
    if (dataSchema.length > VortexTable.MaxColumns) util.Collections.emptySet()
    else super.capabilities
}

/** The files of a relation that Spark resolved through V1, such as a catalog table. */
private[internal] final case class RelationTable(name: String, relation: HadoopFsRelation)
    extends VortexTable(
      relation.sparkSession,
      new CaseInsensitiveStringMap(VortexOptions.asWritten(relation.options).asJava),
      Nil,
      None
    ) {
  override def location: FileIndex = relation.location

  override lazy val dataSchema: StructType = relation.dataSchema

  override lazy val schema: StructType = relation.schema

  // Only for `Dataset.inputFiles`. Scans ask the catalog for just the partitions that they need.
  override lazy val fileIndex: PartitioningAwareFileIndex = location match {
    case catalog: CatalogFileIndex => catalog.filterPartitions(Nil)
    case listed => listed.asInstanceOf[PartitioningAwareFileIndex]
  }
}
