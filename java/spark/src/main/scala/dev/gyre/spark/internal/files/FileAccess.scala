package dev.gyre.spark.internal.files

import dev.gyre.hadoop.internal.{FileSystemReader, LocalFiles}
import dev.gyre.spark.internal.settings.ExecutorSetup
import dev.gyre.{OpenOptions, VortexFile}
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileSystem, Path}

/** Opens the files that Spark listed. */
private[internal] object FileAccess {
  private def options = OpenOptions.builder().allowUnknown(true)

  def open(fileSystem: FileSystem, path: Path, length: Long): VortexFile = {
    ExecutorSetup.apply()
    LocalFiles.open(fileSystem, path, options.build()).orElseGet { () =>
      val reader = new FileSystemReader(fileSystem, path, length)
      VortexFile.open(reader, options.splitAtBands(reader.concurrency > 1).build())
    }
  }

  def using[T](path: Path, length: Long, conf: Configuration)(use: VortexFile => T): T = {
    val file = open(path.getFileSystem(conf), path, length)
    try use(file)
    finally file.close()
  }
}
