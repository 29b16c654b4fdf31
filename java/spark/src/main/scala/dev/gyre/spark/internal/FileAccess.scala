package dev.gyre.spark.internal

import dev.gyre.hadoop.internal.{FileSystemReader, LocalFiles}
import dev.gyre.{OpenOptions, VortexFile}
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileSystem, Path}

/** Opens the files that Spark listed. */
private[internal] object FileAccess {
  private val Options = OpenOptions.builder().allowUnknown(true).build()

  def open(fileSystem: FileSystem, path: Path, length: Long): VortexFile = {
    ExecutorSetup.apply()
    LocalFiles
      .open(fileSystem, path, Options)
      .orElseGet(() => VortexFile.open(new FileSystemReader(fileSystem, path, length), Options))
  }

  def using[T](path: Path, length: Long, conf: Configuration)(use: VortexFile => T): T = {
    val file = open(path.getFileSystem(conf), path, length)
    try use(file)
    finally file.close()
  }
}
