package dev.gyre.spark.internal.scan

import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.vector.BatchLoader
import dev.gyre.{Scan, ScanOptions}
import org.apache.spark.sql.vectorized.ColumnarBatch

/** The form in which a scan's rows reach the operator above it. */
private[gyre] trait BatchForm extends Serializable {

  /** Sets the options that suit this form. */
  def configure(options: ScanOptions.Builder): ScanOptions.Builder

  def batchesOf(scan: Scan, read: FileRead): BatchSource
}

/** Draws batches from one native scan. Closing it leaves the scan open. */
private[gyre] trait BatchSource extends AutoCloseable {

  /** The next batch, which is valid until the one after it. */
  def next(): Option[ColumnarBatch]

  override def close(): Unit = ()
}

/** Spark's own vectors, over arrays on the heap. */
private[gyre] case object SparkVectors extends BatchForm {
  override def configure(options: ScanOptions.Builder): ScanOptions.Builder =
    options.keepDictionaries(true)

  override def batchesOf(scan: Scan, read: FileRead): BatchSource = {
    val loader = new BatchLoader(read.types.asJava, scan.batch())
    () => if (scan.next()) Some(loader.load()) else None
  }
}
