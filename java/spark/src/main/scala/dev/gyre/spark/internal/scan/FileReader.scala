package dev.gyre.spark.internal.scan

import dev.gyre.{Filter, Nearest, ReadSchema, RowRange, RowSet, ScanOptions, VortexFile}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.types.DataType
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * What to read of one open file, however it was listed.
 *
 * @param types
 *   Spark's type for each field that `schema` hands over; see `SparkTypes.toRequested`
 * @param filter
 *   the rows to give
 * @param optionalFilter
 *   a filter that only saves work, as Spark drops the rows that fail it anyway
 */
private[gyre] final case class FileRead(
    file: VortexFile,
    rows: RowRange,
    schema: ReadSchema,
    types: Seq[DataType],
    metrics: ScanMetrics,
    filter: Filter = Filter.TRUE,
    optionalFilter: Filter = Filter.TRUE,
    deleted: Option[RowSet] = None,
    nearest: Option[Nearest] = None,
    limit: Long = Long.MaxValue,
    batchRows: Option[Int] = None,
    memoryBudget: Option[Long] = None,
    form: BatchForm = SparkVectors
) {
  def andOptionally(more: Filter): FileRead = copy(optionalFilter = optionalFilter.and(more))
}

/** Gives Spark the batches of one read. Any thread may close it, which leaves the file open. */
private[gyre] final class FileReader(read: FileRead) extends PartitionReader[ColumnarBatch] {
  private val scan = {
    val options = ScanOptions
      .builder()
      .schema(read.schema)
      .rows(read.rows)
      .filter(read.filter)
      .optionalFilter(read.optionalFilter)
      .limit(read.limit)
    read.deleted.foreach(options.exclude(_))
    read.nearest.foreach(options.nearest)
    read.batchRows.foreach(options.batchRows)
    read.memoryBudget.foreach(options.memoryBudget)
    read.file.scan(read.form.configure(options).build())
  }
  private val batches = read.form.batchesOf(scan, read)
  private var loaded = Option.empty[ColumnarBatch]
  private var exhausted = false
  private var closed = false
  read.metrics.started(scan)

  override def next(): Boolean = {
    if (!exhausted) loaded = batches.next()
    exhausted = loaded.isEmpty
    if (exhausted) close()
    !exhausted
  }

  override def get(): ColumnarBatch = loaded.get

  override def close(): Unit = synchronized {
    if (!closed) {
      closed = true
      read.metrics.stopped()
      scan.close()
      batches.close()
    }
  }
}

private[gyre] object FileReader {
  def foreachRow(read: FileRead)(visit: InternalRow => Unit): Unit = {
    val reader = new FileReader(read)
    try while (reader.next()) reader.get().rowIterator().forEachRemaining(visit(_))
    finally reader.close()
  }
}
