package dev.gyre.spark.internal

import scala.collection.concurrent.TrieMap
import scala.util.Try

import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.spark.sql.execution.datasources.FileStatusWithMetadata

/** Tells the optimiser how many rows a table has, from the footers of a few files. */
private[internal] final class RowCountEstimator {
  private val counted = TrieMap.empty[(Path, Long, Long), Option[Long]]

  /** Exact for up to [[RowCountEstimator.Samples]] files, and scaled by their bytes for more. */
  def estimate(files: Seq[FileStatusWithMetadata], conf: => Configuration): Option[Long] = {
    val stride = (files.length + RowCountEstimator.Samples - 1) / RowCountEstimator.Samples
    val sample = files.grouped(stride.max(1)).map(_.maxBy(_.getLen)).toList
    val counts = sample.flatMap { file =>
      // A file that cannot be read is for the tasks to report, or to skip.
      counted.getOrElseUpdate(
        (file.getPath, file.getLen, file.getModificationTime),
        Try(FileAccess.using(file.getPath, file.getLen, conf)(_.rowCount)).toOption
      )
    }
    if (counts.length < sample.length) None
    else
      Some(
        (counts.map(BigInt(_)).sum * files
          .map(_.getLen)
          .sum / sample.map(_.getLen).sum.max(1L)).toLong
      )
  }
}

private object RowCountEstimator {
  val Samples = 4
}
