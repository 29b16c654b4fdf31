package dev.gyre.spark.internal.shim

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.execution.datasources.InMemoryFileIndex
import org.apache.spark.sql.execution.datasources.v2.FileScanBuilder
import org.apache.spark.sql.types.StructType

/**
 * These Sparks hand filters as Catalyst expressions only to a `FileScanBuilder`. All that uses its
 * files and columns is overridden, so it gets none.
 */
private[internal] abstract class CatalystScanBuilder(spark: SparkSession)
    extends FileScanBuilder(
      spark,
      new InMemoryFileIndex(spark, Nil, Map.empty, None),
      new StructType
    )
