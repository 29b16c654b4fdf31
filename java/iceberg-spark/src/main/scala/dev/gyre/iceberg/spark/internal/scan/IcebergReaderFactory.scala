package dev.gyre.iceberg.spark.internal.scan

import dev.gyre.spark.internal.pushdown.PackedConditions
import dev.gyre.spark.internal.scan.{ColumnarReaderFactory, TaskPlan}
import org.apache.iceberg.{FileScanTask, Schema}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.connector.read.{HasPartitionKey, InputPartition, PartitionReader}
import org.apache.spark.sql.vectorized.ColumnarBatch

/**
 * The splits of one task, with what was learnt while the query ran.
 *
 * @param stock
 *   the partition of Iceberg's that held the first of them, and carries the table
 */
private final case class IcebergPartition(
    stock: InputPartition,
    splits: Array[FileScanTask],
    runtime: Option[Broadcast[PackedConditions]]
) extends HasPartitionKey {
  override def partitionKey(): InternalRow = stock.asInstanceOf[HasPartitionKey].partitionKey()

  override def preferredLocations(): Array[String] = stock.preferredLocations()
}

/** @param projection all columns that are handed over or tested */
private final case class IcebergReadSettings(
    projection: Schema,
    caseSensitive: Boolean,
    batchRows: Int,
    memoryBudget: Option[Long]
)

private final class IcebergReaderFactory(plan: TaskPlan, settings: IcebergReadSettings)
    extends ColumnarReaderFactory {
  override def createColumnarReader(partition: InputPartition): PartitionReader[ColumnarBatch] =
    new IcebergTaskScan(plan, settings, partition.asInstanceOf[IcebergPartition])
}
