package dev.gyre.spark.internal.shim

import org.apache.spark.sql.catalyst.expressions.{DynamicPruningSubquery, Expression}
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan

/** A runtime filter on one of a join's keys, which only the join's own broadcast may feed. */
private[internal] object JoinKeyFilter {
  def apply(
      key: Expression,
      build: LogicalPlan,
      buildKeys: Seq[Expression],
      index: Int
  ): DynamicPruningSubquery =
    DynamicPruningSubquery(key, build, buildKeys, index, onlyInBroadcast = true)
}
