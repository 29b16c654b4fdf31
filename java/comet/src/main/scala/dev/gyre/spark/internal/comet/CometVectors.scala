package dev.gyre.spark.internal.comet

import dev.gyre.spark.internal.scan.{BatchForm, BatchSource, FileRead}
import dev.gyre.{Scan, ScanOptions}
import org.apache.spark.sql.types.StructType
import org.apache.spark.sql.vectorized.ColumnarBatch

/** Comet's Arrow vectors, over the scan's own buffers. */
private final case class CometVectors(columns: StructType, batchRows: Int) extends BatchForm {
  override def configure(options: ScanOptions.Builder): ScanOptions.Builder =
    options.batchRows(batchRows)

  override def batchesOf(scan: Scan, read: FileRead): BatchSource = new BatchSource {
    private val imported = new ArrowImport(scan, columns)

    override def next(): Option[ColumnarBatch] = {
      // Comet has its own account of the batches that a join or a sort holds, and spills by it.
      read.memoryBudget.foreach(imported.renewBudget)
      Option(imported.next())
    }

    override def close(): Unit = imported.close()
  }
}
