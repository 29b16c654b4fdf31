package dev.gyre.spark.internal

import java.io.{File, FileNotFoundException}

import scala.annotation.nowarn

import dev.gyre.spark.HadoopRangeReader
import dev.gyre.{OpenOptions, VortexFile}
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileSystem, Path, RawLocalFileSystem}

/** Opens the files that Spark listed. */
private[internal] object FileAccess {

  /** Hadoop's own local file systems and Hive's. A subclass may do more, so it sees every read. */
  private val PlainLocal = Set(
    "org.apache.hadoop.fs.LocalFileSystem",
    "org.apache.hadoop.fs.RawLocalFileSystem",
    "org.apache.hadoop.hive.ql.io.ProxyLocalFileSystem"
  )

  private val Options = OpenOptions.builder().allowUnknown(true).build()

  /** Whether the native library reads this path itself, which saves two copies and a CRC. */
  def isDirect(fileSystem: FileSystem): Boolean = PlainLocal(fileSystem.getClass.getName)

  def open(fileSystem: FileSystem, path: Path, length: Long): VortexFile =
    if (isDirect(fileSystem)) {
      val local = new File(path.toUri.getPath)
      // Spark tells a missing file from a broken one by this class.
      if (!local.exists) throw new FileNotFoundException(s"File $path does not exist")
      VortexFile.open(local.toPath, Options)
    } else {
      VortexFile.open(HadoopRangeReader.of(fileSystem, path, length), Options)
    }

  def using[T](path: Path, length: Long, conf: Configuration)(use: VortexFile => T): T = {
    val file = open(path.getFileSystem(conf), path, length)
    try use(file)
    finally file.close()
  }

  /** Spark takes a task's input size from these statistics, which direct reads go around. */
  @nowarn("cat=deprecation")
  def recordDirectRead(bytes: Long): Unit =
    FileSystem.getStatistics("file", classOf[RawLocalFileSystem]).incrementBytesRead(bytes)
}
