package dev.gyre.spark.internal.scan

import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.vectorized.ColumnarBatch

/** A reader of one batch that needs no file. */
private[internal] final class OneBatch(batch: ColumnarBatch)
    extends PartitionReader[ColumnarBatch] {
  private var calls = 0

  override def next(): Boolean = {
    calls += 1
    calls == 1
  }

  override def get(): ColumnarBatch = batch

  override def close(): Unit = ()
}
