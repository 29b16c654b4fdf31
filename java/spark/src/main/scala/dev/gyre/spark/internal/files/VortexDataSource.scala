package dev.gyre.spark.internal.files

import java.util

import dev.gyre.spark.internal.shim.SparkLine
import org.apache.spark.sql.connector.catalog.{Table, TableCapability}
import org.apache.spark.sql.execution.datasources.FileFormat
import org.apache.spark.sql.execution.datasources.v2.parquet.ParquetDataSourceV2
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/**
 * `format("vortex")`. It sends everything to the fallback format, so that Spark analyses, caches
 * and refreshes a Vortex relation as it does a Parquet one. [[ScanRelationsThroughV2]] then plans
 * the scan.
 *
 * It derives from Parquet's source only because ALTER TABLE ADD COLUMNS admits sources by class.
 */
final class VortexDataSource extends ParquetDataSourceV2 {
  override def shortName(): String = VortexFileFormat.ShortName

  override def fallbackFileFormat: Class[_ <: FileFormat] = {
    SparkLine.check() // Every read and write starts here.
    classOf[VortexFileFormat]
  }

  override def getTable(options: CaseInsensitiveStringMap): Table = new UseFallbackFormat

  override def getTable(options: CaseInsensitiveStringMap, schema: StructType): Table =
    new UseFallbackFormat
}

/** Spark resolves a path through V1 when the source's table cannot be read. */
private final class UseFallbackFormat extends Table {
  override def name(): String = VortexFileFormat.ShortName

  override def schema(): StructType = new StructType

  override def capabilities(): util.Set[TableCapability] = util.Collections.emptySet()
}
