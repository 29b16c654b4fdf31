package dev.gyre.spark.internal.files

import scala.util.Try

import org.apache.hadoop.conf.Configuration
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata

/** Tells the optimiser how many rows a table has, from the footers of a few files. */
private[internal] object RowCountEstimator {
  private val Samples = 4

  /** Exact for up to [[Samples]] files, and scaled by their bytes for more. */
  def estimate(files: Seq[FileStatusWithMetadata], conf: Configuration): Option[Long] = {
    val stride = (files.length + Samples - 1) / Samples
    val sample = files.grouped(stride.max(1)).map(_.maxBy(_.getLen)).toList
    // A file that cannot be read is for the tasks to report, or to skip.
    Try(sample.map(file => BigInt(FileAccess.using(file.getPath, file.getLen, conf)(_.rowCount))))
      .map(rows => (rows.sum * files.map(_.getLen).sum / sample.map(_.getLen).sum.max(1L)).toLong)
      .toOption
  }
}
