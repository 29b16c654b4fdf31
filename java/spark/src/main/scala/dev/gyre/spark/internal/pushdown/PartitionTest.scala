package dev.gyre.spark.internal.pushdown

import scala.util.Try

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.{Attribute, BoundReference, Expression, Predicate}
import org.apache.spark.sql.types.StructType

/** Decides from a file's partition values whether it can hold a row that meets some conditions. */
private[gyre] object PartitionTest {

  /** Uses the conditions that test only `columns`, whose values a tested row holds in order. */
  def apply(conditions: Seq[Expression], columns: StructType): InternalRow => Boolean = {
    val tests = conditions
      .filter(_.references.forall(column => columns.names.contains(column.name)))
      .map(_.transform { case column: Attribute =>
        BoundReference(columns.fieldIndex(column.name), column.dataType, nullable = true)
      })
      .map(Predicate.createInterpreted)
    // An error, such as an overflow, is for Spark to raise if a row of the file gets that far.
    values => tests.forall(test => Try(test.eval(values)).getOrElse(true))
  }
}
