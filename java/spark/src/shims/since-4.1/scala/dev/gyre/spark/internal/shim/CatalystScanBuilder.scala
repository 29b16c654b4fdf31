package dev.gyre.spark.internal.shim

import scala.annotation.unused

import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.internal.connector.SupportsPushDownCatalystFilters

/** A builder to which Spark hands filters as Catalyst expressions. */
private[internal] abstract class CatalystScanBuilder(@unused spark: SparkSession)
    extends SupportsPushDownCatalystFilters
