package dev.gyre.spark.internal.pushdown

import dev.gyre.spark.internal.shim.SparkShim
import dev.gyre.spark.internal.types.NativeValues
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.toPrettySQL
import org.apache.spark.sql.types.{DateType, StructField, StructType}

/**
 * A condition with no native form, which the scan has Spark evaluate before it reads other columns.
 *
 * @param bound
 *   the condition, on a row of `columns`
 */
private[gyre] final case class RowCondition(columns: Seq[StructField], bound: Expression)(
    val text: String
) {

  /** Whether it is a function of one column that tends to have few values. */
  def isOfFewValues: Boolean = columns.length == 1 &&
    columns.forall(c => c.dataType == DateType || SparkShim.isBytewiseString(c.dataType))
}

private[internal] object RowCondition {

  /** Nothing unless a condition depends on just the values of simple columns among `testable`. */
  def of(condition: Expression, testable: StructType): Option[RowCondition] = {
    val used = condition.references.toSeq.sortBy(_.name)
    val fields = used.flatMap(column => testable.find(_.name == column.name))
    val isEvaluable = condition.deterministic && used.nonEmpty && fields.length == used.length &&
      fields.forall(field => NativeValues.hasLiterals(field.dataType)) &&
      !condition.exists(_.isInstanceOf[PlanExpression[_]])
    if (!isEvaluable) None
    else {
      // A scan's columns can all be null, whatever a filter has since proved of them.
      val bound = BindReferences.bindReference(condition, used.map(_.withNullability(true)))
      Some(RowCondition(fields, bound)(toPrettySQL(condition)))
    }
  }
}
