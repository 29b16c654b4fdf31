package dev.gyre.spark.internal

import org.apache.spark.sql.connector.catalog.Table
import org.apache.spark.sql.execution.datasources.FileFormat
import org.apache.spark.sql.execution.datasources.v2.parquet.ParquetDataSourceV2
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/**
 * `format("vortex")`. Spark sends writes, catalog tables and streams to the fallback format.
 *
 * This is a `FileDataSourceV2` that overrides all that Parquet's adds. It derives from that one
 * only because ALTER TABLE ADD COLUMNS admits sources by their class.
 */
final class VortexDataSource extends ParquetDataSourceV2 {
  override def shortName(): String = VortexFileFormat.ShortName

  override def fallbackFileFormat: Class[_ <: FileFormat] = classOf[VortexFileFormat]

  override def getTable(options: CaseInsensitiveStringMap): Table = table(options, None)

  override def getTable(options: CaseInsensitiveStringMap, schema: StructType): Table =
    table(options, Some(schema))

  private def table(options: CaseInsensitiveStringMap, schema: Option[StructType]): Table = {
    SparkLine.check()
    val paths = getPaths(options)
    val name = getTableName(options, paths)
    PathTable(name, sparkSession, getOptionsWithoutPaths(options), paths, schema)
  }
}
