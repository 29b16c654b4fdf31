package dev.gyre.spark.internal.rules

import dev.gyre.spark.internal.pushdown.Operand
import dev.gyre.spark.internal.scan.{AllRows, PushedScan}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.adaptive.{AQEShuffleReadExec, QueryStageExec}
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.exchange.Exchange
import org.apache.spark.sql.execution.joins.BaseJoinExec

/** The column of a scan from which a key comes. The node tells two scans of one table apart. */
private[rules] final class KeyOrigin(val node: SparkPlan, val scan: PushedScan, val field: Operand)

/** Follows the key of a join down a physical plan. */
private[rules] object KeyLineage {

  /** A column that holds every value of `key` other than null. */
  def sourceOf(plan: SparkPlan, key: Expression): Option[KeyOrigin] =
    follow(plan, key, drops = false)

  /**
   * A column where dropping the rows with some value drops just the rows of `plan` with that key.
   */
  def targetOf(plan: SparkPlan, key: Expression): Option[KeyOrigin] =
    follow(plan, key, drops = true)

  private def follow(plan: SparkPlan, key: Expression, drops: Boolean): Option[KeyOrigin] = {
    def below(child: SparkPlan, rewritten: Expression = key) =
      if (rewritten.references.subsetOf(child.outputSet)) follow(child, rewritten, drops) else None
    def through(outputs: Seq[NamedExpression]) = {
      val aliases = AttributeMap(outputs.collect { case a: Alias => a.toAttribute -> a.child })
      key.transformUp { case column: Attribute => aliases.getOrElse(column, column) }
    }

    plan match {
      case _ if Operand.unapply(key).isEmpty => None
      case GyreScan(node, scan) =>
        val columns = AttributeMap(node.output.map(column => column -> column))
        Operand
          .unapply(key.transformUp { case column: Attribute => columns(column) })
          .filter(field => scan.files.testable.names.contains(field.column.name))
          .filter(_ => scan.request.delivery == AllRows)
          .map(new KeyOrigin(node, scan, _))
      case _ if drops && !plan.expressions.forall(_.deterministic) => None
      case project: ProjectExec => below(project.child, through(project.projectList))
      case stage: QueryStageExec => below(stage.plan)
      case _: FilterExec | _: SortExec | _: Exchange | _: AQEShuffleReadExec |
          _: WholeStageCodegenExec | _: InputAdapter | _: ColumnarToRowExec =>
        below(plan.children.head)
      case groups: BaseAggregateExec =>
        val grouped = through(groups.resultExpressions)
        val columns = AttributeSet(groups.groupingExpressions.collect { case c: Attribute => c })
        if (grouped.references.subsetOf(columns)) below(groups.child, grouped) else None
      case join: BaseJoinExec =>
        // A row that is dropped from the other side of an outer join would leave nulls behind.
        val sides = join.joinType match {
          case _: InnerLike => join.children
          case LeftOuter | LeftExistence(_) if drops => Seq(join.left)
          case RightOuter if drops => Seq(join.right)
          case _ => if (drops) Nil else join.children
        }
        sides.flatMap(below(_)).headOption
      case _ => None
    }
  }
}
