package dev.gyre.spark.internal.scan

import org.apache.spark.sql.connector.read.{Batch, InputPartition, PartitionReaderFactory}

/**
 * Reads as another batch does, but is not equal to it. Spark compares scan nodes by their batches,
 * and ignores a rule that replaces a node with an equal one.
 */
private[gyre] final case class DistinctBatch(batch: Batch) extends Batch {
  override def planInputPartitions(): Array[InputPartition] = batch.planInputPartitions()

  override def createReaderFactory(): PartitionReaderFactory = batch.createReaderFactory()
}
