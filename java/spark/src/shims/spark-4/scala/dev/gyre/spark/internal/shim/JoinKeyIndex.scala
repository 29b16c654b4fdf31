package dev.gyre.spark.internal.shim

/** Names one of a join's keys, as Spark 4's runtime filters do. */
private[internal] object JoinKeyIndex {
  def apply(index: Int): Seq[Int] = Seq(index)
}
