package dev.gyre.spark.internal.files

import java.util

import dev.gyre.spark.internal.settings.VortexOptions
import org.apache.hadoop.fs.FileStatus
import org.apache.spark.sql.connector.catalog.TableCapability
import org.apache.spark.sql.connector.read.ScanBuilder
import org.apache.spark.sql.connector.write.{LogicalWriteInfo, WriteBuilder}
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.v2.FileTable
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/**
 * A V1 relation of Vortex files as a V2 table, which is what gets exact filters, limits and
 * aggregates pushed. It is a `FileTable` because `Dataset.inputFiles` looks for one.
 */
private[internal] final case class VortexTable(name: String, relation: HadoopFsRelation)(
    consumer: ScanConsumer
) extends FileTable(relation.sparkSession, CaseInsensitiveStringMap.empty, Nil, None) {

  override def newScanBuilder(unused: CaseInsensitiveStringMap): ScanBuilder = {
    val spark = relation.sparkSession
    // Not the index's partition schema, which is empty when there are no files to infer it from.
    val partitions = relation.partitionSchema
    val stored = dataSchema.filterNot { field =>
      partitions.names.exists(spark.sessionState.conf.resolver(_, field.name))
    }
    val options = VortexOptions.asWritten(relation.options)
    val source = FileSource(relation.location, StructType(stored), partitions, options)
    FileIndexScanBuilder(spark, source, consumer)
  }

  override lazy val dataSchema: StructType = relation.dataSchema

  override lazy val schema: StructType = relation.schema

  override def inferSchema(files: Seq[FileStatus]): Option[StructType] = Some(dataSchema)

  // Only for `Dataset.inputFiles`. Scans ask the catalog for just the partitions that they need.
  override lazy val fileIndex: PartitioningAwareFileIndex = relation.location match {
    case catalog: CatalogFileIndex => catalog.filterPartitions(Nil)
    case listed => listed.asInstanceOf[PartitioningAwareFileIndex]
  }

  override def capabilities: util.Set[TableCapability] = util.EnumSet.of(TableCapability.BATCH_READ)

  override def newWriteBuilder(info: LogicalWriteInfo): WriteBuilder =
    throw new UnsupportedOperationException("Spark writes files through the fallback format")

  override def formatName: String = VortexFileFormat.Name

  override def fallbackFileFormat: Class[_ <: FileFormat] = classOf[VortexFileFormat]
}
