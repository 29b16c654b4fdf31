package dev.gyre.spark.internal.pushdown

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback
import org.apache.spark.sql.catalyst.expressions.{Expression, InSet, Predicate, UnaryExpression}

/** `IN` for the keys of a join. They are put in a set on the heap only if a partition is tested. */
private[gyre] final case class AmongKeys(child: Expression)(val keys: Seq[Any])
    extends UnaryExpression
    with Predicate
    with CodegenFallback {
  lazy val asInSet: InSet = InSet(child, keys.toSet)

  override def nullable: Boolean = true

  override def eval(row: InternalRow): Any = asInSet.eval(row)

  override protected def otherCopyArgs: Seq[AnyRef] = Seq(keys)

  override protected def withNewChildInternal(key: Expression): AmongKeys = AmongKeys(key)(keys)
}
