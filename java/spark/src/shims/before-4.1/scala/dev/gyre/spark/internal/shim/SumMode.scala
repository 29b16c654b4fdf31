package dev.gyre.spark.internal.shim

import org.apache.spark.sql.catalyst.expressions.EvalMode
import org.apache.spark.sql.catalyst.expressions.aggregate.Sum

/** What a sum does when it overflows. */
private[internal] object SumMode {
  def apply(sum: Sum): EvalMode.Value = sum.evalMode
}
