package dev.gyre.iceberg.spark.internal.scan

import java.util.{List => JList}

import dev.gyre.spark.internal.shim.Converters._
import org.apache.iceberg.common.{DynFields, DynMethods}
import org.apache.iceberg.io.FileIO
import org.apache.iceberg.spark.SparkReadConf
import org.apache.iceberg.{FileScanTask, ScanTask, ScanTaskGroup, Schema, Table}
import org.apache.spark.sql.connector.read.{InputPartition, Scan}

/** What Gyre needs of the classes that Iceberg hides: its scans and their partitions. */
private object IcebergInternals {
  private def hidden(name: String) =
    Class.forName(s"org.apache.iceberg.spark.source.$name", false, classOf[Table].getClassLoader)

  private lazy val ScanClass = hidden("SparkScan")
  private lazy val PartitionClass = hidden("SparkInputPartition")

  /** The first of these methods that the class has: names differ between Spark lines. */
  private def method(owner: Class[_], names: String*) =
    names.foldLeft(DynMethods.builder(names.head))(_.hiddenImpl(owner, _: String)).build()

  private lazy val scanTable = method(ScanClass, "table")
  private lazy val scanProjection = method(ScanClass, "projection", "expectedSchema")
  private lazy val scanGroups = method(ScanClass, "taskGroups")
  private lazy val scanConf =
    DynFields.builder().hiddenImpl(ScanClass, "readConf").build[SparkReadConf]()
  private lazy val partitionTable = method(PartitionClass, "table")
  private lazy val partitionIo = method(PartitionClass, "io")
  private lazy val partitionGroup = method(PartitionClass, "taskGroup")
  private lazy val partitionCaches = method(PartitionClass, "cacheDeleteFilesOnExecutors")

  def table(scan: Scan): Table = scanTable.invoke[Table](scan)

  def projection(scan: Scan): Schema = scanProjection.invoke[Schema](scan)

  def readConf(scan: Scan): SparkReadConf = scanConf.get(scan)

  /** Has Iceberg plan the files, which it does once. */
  def tasks(scan: Scan): Iterator[ScanTask] =
    scanGroups
      .invoke[JList[ScanTaskGroup[ScanTask]]](scan)
      .asScala
      .iterator
      .flatMap(_.tasks.asScala)

  def table(partition: InputPartition): Table = partitionTable.invoke[Table](partition)

  def io(partition: InputPartition): FileIO = partitionIo.invoke[FileIO](partition)

  def tasks(partition: InputPartition): IndexedSeq[FileScanTask] =
    partitionGroup.invoke[ScanTaskGroup[FileScanTask]](partition).tasks.asScala.toIndexedSeq

  def cachesDeletes(partition: InputPartition): Boolean =
    partitionCaches.invoke[java.lang.Boolean](partition).booleanValue
}
