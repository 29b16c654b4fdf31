package dev.gyre.spark.internal.pushdown

import scala.util.Try

import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.util.toPrettySQL
import org.apache.spark.sql.connector.expressions.filter.Predicate
import org.apache.spark.sql.connector.expressions.{NamedReference, Literal => V2Literal}
import org.apache.spark.sql.execution.{ExecSubqueryExpression, InSubqueryExec, ScalarSubquery}

/**
 * A condition whose values come from other parts of the query, while it runs. Spark still applies
 * it, so the scan uses it only to save work.
 *
 * Spark hands a scan one kind of value at run time: the list in `column IN (subquery)`. So each
 * awaited value gets a runtime filter on a made-up column, whose name says where the value goes.
 */
private[internal] sealed trait RuntimeCondition {
  def expression: Expression

  /** Fills in the values that have arrived. Nothing, if one of those that it needs has not. */
  def resolve(arrived: Seq[(String, Seq[Any])]): Seq[Expression]
}

private[internal] object RuntimeCondition {

  /** `key` is among the keys of a broadcast join's other side. */
  final case class JoinKey(slot: String, expression: Expression) extends RuntimeCondition {
    override def resolve(arrived: Seq[(String, Seq[Any])]): Seq[Expression] =
      arrived.collect { case (`slot`, keys) => AmongKeys(expression)(keys) }
  }

  /** A condition in which the attributes named in `slots` stand for scalar subqueries. */
  final case class WithScalars(slots: Set[String], expression: Expression)
      extends RuntimeCondition {
    override def resolve(arrived: Seq[(String, Seq[Any])]): Seq[Expression] = {
      val values = arrived.toMap
      // A constant that cannot be computed is an error for Spark to raise, if a row gets that far.
      Try(expression.transformUp {
        case slot: Attribute if slots(slot.name) =>
          Literal(values(slot.name).headOption.orNull, slot.dataType)
        case constant if constant.foldable => Literal(constant.eval(), constant.dataType)
      }).toOption.toSeq
    }
  }

  /** Points one of Spark's runtime filters at a slot. `number` tells a scan's slots apart. */
  def ofJoin(filter: InSubqueryExec, number: Int): (RuntimeCondition, Seq[Expression]) = {
    val slot = filter.child match {
      case column: Attribute => column
      case key => slotFor(key, s"${toPrettySQL(key)} [$number]")
    }
    (JoinKey(slot.name, filter.child), Seq(DynamicPruningExpression(filter.copy(child = slot))))
  }

  /** Makes a runtime filter for each scalar subquery of a condition. */
  def ofScalars(condition: Expression, number: Int): (RuntimeCondition, Seq[Expression]) = {
    val subqueries = condition.collect { case subquery: ScalarSubquery => subquery }
    val slots = subqueries.zipWithIndex.map { case (subquery, index) =>
      slotFor(subquery, s"scalar subquery [$number.$index]")
    }
    val template = condition.transform { case subquery: ScalarSubquery =>
      slots(subqueries.indexWhere(_.exprId == subquery.exprId))
    }
    val filters = subqueries.zip(slots).map { case (subquery, slot) =>
      DynamicPruningExpression(InSubqueryExec(slot, subquery.plan, subquery.exprId))
    }
    (WithScalars(slots.map(_.name).toSet, template), filters)
  }

  /** Whether a condition has subqueries, all of them scalar and the same however often they run. */
  def awaitsScalars(condition: Expression): Boolean = {
    val subqueries = condition.collect { case subquery: PlanExpression[_] => subquery }
    subqueries.nonEmpty && subqueries.forall {
      case scalar: ScalarSubquery => scalar.plan.deterministic
      case _ => false
    }
  }

  /** The condition with any constant in the place of each part that waits for a subquery. */
  def withStandIns(condition: Expression): Expression = condition.transformDown {
    case part if part.references.isEmpty && ExecSubqueryExpression.hasSubquery(part) =>
      Literal.default(part.dataType)
  }

  /** Reads Spark's predicates as lists of values, each with the name of its slot. */
  def arrivals(predicates: Seq[Predicate]): Seq[(String, Seq[Any])] =
    predicates.filter(_.name == "IN").flatMap { predicate =>
      val values = predicate.children.toSeq.tail.collect { case v: V2Literal[_] => v.value: Any }
      Some(predicate.children.head).collect {
        case slot: NamedReference
            if slot.fieldNames.length == 1 && values.length == predicate.children.length - 1 =>
          slot.fieldNames.head -> values
      }
    }

  // The id is the same in all scans, so that equal ones still share an exchange.
  private def slotFor(value: Expression, name: String): Attribute =
    AttributeReference(name, value.dataType)(ExprId(-1))
}
