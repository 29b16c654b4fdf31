package dev.gyre.spark.internal.scan

import scala.util.control.NonFatal

import dev.gyre.spark.internal.pushdown.KeyList
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.connector.read.{InputPartition, PartitionReaderFactory}
import org.apache.spark.sql.types.DataType

/** A column that need not give the rows whose values are not among a source's keys. */
private[gyre] final case class SharedKeys(path: List[String], source: KeySource) {
  override def toString: String = s"${path.mkString(".")} IN $source"
}

/**
 * The values that a join's key can have on one side, which a small job reads from that side's files
 * before the other side is scanned. It gives up as soon as they are too many to be worth having.
 *
 * @param scan
 *   asks for the key's column alone
 * @param isFiltered
 *   whether the scan drops rows even if none of its own shared keys arrive
 * @param targetRows
 *   about how many rows the other side has
 */
private[gyre] final case class KeySource(scan: PushedScan, isFiltered: Boolean, targetRows: Long) {
  private val spark = SparkSession.active
  private def column = scan.request.columns.head

  /** Keys are worth having from up to a third of these rows, and for half of the other side's. */
  private lazy val mostKeys = (scan.files.countRows() / 3).min(targetRows / 2).max(1)

  /** Runs the job, once. */
  lazy val keys: Option[Broadcast[KeyList]] =
    if (!isFiltered && scan.request.sharedKeys.forall(_.source.keys.isEmpty)) None
    else collect().filter(_.length <= mostKeys).map(spark.sparkContext.broadcast(_))

  private def collect(): Option[KeyList] = {
    val context = spark.sparkContext
    val partitions = scan.files.partitions(Nil).toSeq
    val tasks = partitions.length.max(1)
    val reader = new KeyReader(
      scan.files.readerFactory(scan.request),
      column.dataType,
      // Twice a task's share allows for some skew.
      (2 * mostKeys / tasks + 1).min(mostKeys),
      KeySource.MostBytes / tasks
    )
    def run(some: Seq[InputPartition]): Seq[Option[KeyList]] =
      if (some.isEmpty) Nil
      else
        context.makeRDD(some.map(p => (p, p.preferredLocations.toSeq))).map(reader).collect().toSeq

    // One wave of tasks shows whether the rest is worth running.
    val (first, rest) = partitions.splitAt(context.defaultParallelism.max(KeySource.LeastWave))
    val early = run(first)
    val lists = if (early.contains(None)) early else early ++ run(rest)
    if (lists.contains(None)) None else Some(KeyList.concat(column.dataType, lists.flatten))
  }

  override def toString: String = s"keys of ${column.name}"
}

private[gyre] object KeySource {

  /** The most that the keys take on the driver, and on each executor. */
  private val MostBytes = 32L << 20

  /** A job of fewer tasks than this is over before a second one could start. */
  private val LeastWave = 8
}

/** Reads one partition's keys, unless they are too many. */
private final class KeyReader(
    factory: PartitionReaderFactory,
    dataType: DataType,
    mostKeys: Long,
    mostBytes: Long
) extends (InputPartition => Option[KeyList])
    with Serializable {

  override def apply(partition: InputPartition): Option[KeyList] = {
    val keys = new KeyList.Builder(dataType)
    def fit = keys.length <= mostKeys && keys.bytes <= mostBytes
    try {
      val reader = factory.createColumnarReader(partition)
      try while (fit && reader.next()) keys.add(reader.get().column(0), reader.get().numRows)
      finally reader.close()
      if (fit) Some(keys.result()) else None
    } catch {
      // The query's own scan of these files reports it, if it gets that far.
      case NonFatal(_) => None
    }
  }
}
