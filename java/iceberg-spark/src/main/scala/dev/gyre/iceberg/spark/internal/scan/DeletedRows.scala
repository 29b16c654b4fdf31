package dev.gyre.iceberg.spark.internal.scan

import java.util.function.Supplier

import dev.gyre.iceberg.internal.read.Deletes
import dev.gyre.spark.internal.scan.FileRead
import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.{ReadSchema, RowSet}
import org.apache.iceberg.data.BaseDeleteLoader
import org.apache.iceberg.io.FileIO
import org.apache.iceberg.spark.SparkExecutorCache
import org.apache.iceberg._

/** Turns the delete files of every kind that apply to a split into one set of row positions. */
private final class DeletedRows(table: Table, io: FileIO, projection: Schema, mayCache: Boolean) {
  private val cache = if (mayCache) Option(SparkExecutorCache.getOrCreate()) else None

  private def cached[V](key: String, bytes: Long)(load: => V): V =
    cache.fold(load)(_.getOrLoad[V](table.name, key, () => load, bytes))

  private val loader = new BaseDeleteLoader(file => io.newInputFile(file)) {
    override protected def canCache(bytes: Long): Boolean = cache.exists(bytes < _.maxEntrySize)

    override protected def getOrLoad[V](key: String, load: Supplier[V], bytes: Long): V =
      cached(key, bytes)(load.get)
  }

  /** The deleted keys of the split before, which the next one often shares. */
  private var recentKeys = Map.empty[Set[String], DeletedKeys]

  /**
   * @param candidates
   *   the split's rows that the query wants. Only these are tested against equality deletes
   * @param readAs
   *   finds other columns in the same file
   */
  def of(task: FileScanTask, candidates: FileRead, readAs: Schema => ReadSchema): Option[RowSet] =
    if (task.deletes.isEmpty) None
    else {
      val deleted = RowSet.builder()
      val (byKey, byPosition) =
        task.deletes.asScala.toList.partition(_.content == FileContent.EQUALITY_DELETES)
      byPosition.foreach(
        Deletes.addPositions(io, loader, _, task.file.location, candidates.rows, deleted)
      )

      recentKeys =
        byKey.groupBy(_.equalityFieldIds.asScala.map(_.intValue).toSet).map { case (ids, files) =>
          val locations = files.map(_.location).toSet
          locations -> recentKeys.getOrElse(locations, loadKeys(ids, files))
        }
      recentKeys.values.foreach(_.addMatches(candidates, readAs, projection, deleted))
      Some(deleted.build()).filterNot(_.isEmpty)
    }

  private def loadKeys(ids: Set[Int], files: Seq[DeleteFile]): DeletedKeys = {
    val columns = Deletes.keyColumns(table, ids.map(Int.box).asJava)
    // The key names the columns' types too, since these rows would not match after a promotion.
    val keys = files.iterator.flatMap { file =>
      val bytes = file.recordCount * DeletedKeys.bytesPerKey(columns)
      cached(s"${file.location} as ${columns.asStruct}", bytes)(DeletedKeys.read(io, file, columns))
    }
    new DeletedKeys(columns, keys)
  }
}
