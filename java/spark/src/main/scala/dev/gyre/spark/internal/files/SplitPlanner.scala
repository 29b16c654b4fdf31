package dev.gyre.spark.internal.files

import dev.gyre.spark.internal.scan.SplitSize
import dev.gyre.spark.internal.shim.SparkShim
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.execution.datasources.{
  FilePartition,
  PartitionDirectory,
  PartitionedFile
}

/** Cuts and packs files into tasks from the listing alone. Tasks turn byte ranges into rows. */
private[internal] object SplitPlanner {
  def plan(
      spark: SparkSession,
      listing: Seq[PartitionDirectory],
      wanted: PartitionedFile => Boolean
  ): Seq[FilePartition] = {
    val maxBytes = FilePartition.maxSplitBytes(spark, listing).max(1L)
    val asked = spark.sessionState.conf.filesMaxPartitionBytes
    def partsOf(location: String, bytes: Long) = {
      val size = SplitSize.of(location, maxBytes, asked)
      (bytes + size - 1) / size
    }
    val splits = for {
      directory <- listing
      file <- directory.files if file.getLen > 0
      // Equal parts, where Spark would leave a short last one.
      parts = partsOf(file.getPath.toString, file.getLen)
      split <- SparkShim.split(spark, file, directory.values, (file.getLen + parts - 1) / parts)
    } yield split
    // By the mean, so that the parts of a file, which differ by a few bytes, stay in order.
    val longestFirst = splits
      .filter(wanted)
      .sortBy(split => -split.fileSize / partsOf(split.urlEncodedPath, split.fileSize))
    FilePartition.getFilePartitions(spark, longestFirst, maxBytes)
  }
}
