package dev.gyre.spark.internal.scan

import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * The batches of several readers. Each is made only when the one before it has been closed.
 *
 * @param owned
 *   closed along with the chain
 */
private[gyre] final class ReaderChain(
    readers: Iterator[PartitionReader[ColumnarBatch]],
    owned: Option[AutoCloseable] = None
) extends PartitionReader[ColumnarBatch] {
  @volatile private var current = Option.empty[PartitionReader[ColumnarBatch]]
  private var closed = false

  override def next(): Boolean = {
    while (!current.exists(_.next())) if (!advance()) return false
    true
  }

  private def advance(): Boolean = synchronized {
    current.foreach(_.close())
    current = None
    if (readers.hasNext) {
      if (closed) throw new IllegalStateException("The reader is closed")
      current = Some(readers.next())
    }
    current.isDefined
  }

  override def get(): ColumnarBatch = current.get.get()

  override def close(): Unit = synchronized {
    closed = true
    try current.foreach(_.close())
    finally owned.foreach(_.close())
  }
}
