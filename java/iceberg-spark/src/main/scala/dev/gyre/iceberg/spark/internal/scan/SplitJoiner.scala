package dev.gyre.iceberg.spark.internal.scan

import dev.gyre.spark.internal.scan.SplitSize
import dev.gyre.spark.internal.shim.Converters._
import org.apache.iceberg.FileScanTask
import org.apache.iceberg.util.TableScanUtil
import org.apache.spark.sql.connector.read.InputPartition

/** The splits that one Spark task reads, and the partition of Iceberg's that held the first. */
private final case class TaskSplits(stock: InputPartition, splits: Seq[FileScanTask])

/**
 * Joins the splits of a file again where Iceberg has cut it finer than the cores need.
 *
 * Iceberg cuts a small scan into a split for each shuffle partition, which a Parquet file's row
 * groups then ignore. Here each split would read the footer and the dictionaries again, and give
 * partial aggregates of its own.
 *
 * @param mostBytes
 *   the size of a split that the table or the query asks for
 */
private final class SplitJoiner(cores: Int, mostBytes: Long) {
  import SplitJoiner._

  def apply(tasks: Seq[TaskSplits]): Seq[TaskSplits] = {
    val placed = for {
      (task, number) <- tasks.zipWithIndex
      split <- task.splits
    } yield Placed(split, number)
    val share = (placed.map(_.split.length).sum * Slack / cores).toLong
    val parts = placed.groupBy(_.split.file.location).values.toList.flatMap(partsOf(_, share))

    // A part that spans several of Iceberg's tasks leaves them, and becomes a task of its own.
    val joined = parts
      .filter(part => part.exists(_.task != part.head.task))
      .sortBy(part => (part.head.task, part.head.split.file.location, part.head.split.start))
    val moved = joined.flatten.toSet
    val own = joined.map { part =>
      val splits = TableScanUtil.mergeTasks(part.map(_.split).asJava).asScala.toList
      TaskSplits(tasks(part.head.task).stock, splits)
    }
    val left = tasks.zipWithIndex.map { case (task, number) =>
      task.copy(splits = task.splits.filterNot(split => moved(Placed(split, number))))
    }
    own ++ left.filter(_.splits.nonEmpty)
  }

  /** Gathers the splits of one file into parts of about equal size. */
  private def partsOf(file: Seq[Placed], share: Long): Iterable[Seq[Placed]] = {
    val data = file.head.split.file
    val size = SplitSize.of(data.location, share, mostBytes)
    val count = (data.fileSizeInBytes + size - 1) / size
    def partOf(split: FileScanTask) =
      ((split.start + split.length / 2.0) / data.fileSizeInBytes * count).toLong
    file.sortBy(_.split.start).groupBy(placed => partOf(placed.split)).values
  }
}

private object SplitJoiner {

  /** A file may be this much more than a core's share before it is cut. */
  private val Slack = 1.15

  private final case class Placed(split: FileScanTask, task: Int)
}
