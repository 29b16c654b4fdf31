package dev.gyre.spark.internal.shim

import org.apache.spark.sql.catalyst.expressions.Expression

/** Spark 3 has no variants. */
private[internal] object VariantPath {
  def unapply(expression: Expression): Option[(Expression, String)] = None

  def ofRoot(get: Expression, variant: Expression): Expression = get
}
