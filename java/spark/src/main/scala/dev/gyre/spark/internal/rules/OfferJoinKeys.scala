package dev.gyre.spark.internal.rules

import dev.gyre.spark.internal.pushdown.FilterTranslator
import dev.gyre.spark.internal.scan.PlannedFiles
import dev.gyre.spark.internal.settings.VortexOptions
import dev.gyre.spark.internal.shim.JoinKeyFilter
import dev.gyre.spark.internal.types.NativeValues
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.optimizer.JoinSelectionHelper
import org.apache.spark.sql.catalyst.planning.ExtractEquiJoinKeys
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.trees.TreePattern.JOIN
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2ScanRelation

/**
 * Offers the keys of a broadcast join to the scans of Vortex files on its other side.
 *
 * Spark does that only for partition columns. This adds the same kind of filter for any column that
 * the scan can test. Spark drops the filter again unless the join's own broadcast can serve it.
 */
private[internal] object OfferJoinKeys
    extends Rule[LogicalPlan]
    with PredicateHelper
    with JoinSelectionHelper {

  /** A whole table's keys seldom drop a row, so only a scan this many times as large tries them. */
  private val UnfilteredSizeRatio = 100

  override def apply(plan: LogicalPlan): LogicalPlan = plan match {
    // It becomes a join of the outer query, where the rule meets it again.
    case subquery: Subquery if subquery.correlated => plan
    case _ if !VortexOptions.isPlanning(conf) || !conf.dynamicPartitionPruningEnabled => plan
    case _ if !conf.exchangeReuseEnabled || !plan.containsPattern(JOIN) => plan
    case _ if !plan.exists(filesOf(_).isDefined) => plan
    case _ =>
      plan.transformUp {
        case join @ ExtractEquiJoinKeys(kind, leftKeys, rightKeys, _, _, left, right, _) =>
          if (broadcastsRight(join) && (kind == Inner || kind == LeftSemi))
            join.withNewChildren(Seq(offer(left, leftKeys, right, rightKeys), right))
          else if (broadcastsLeft(join) && kind == Inner)
            join.withNewChildren(Seq(left, offer(right, rightKeys, left, leftKeys)))
          else join
      }
  }

  private def broadcastsRight(join: Join): Boolean =
    hintToBroadcastRight(join.hint) || (isSmall(join.right, join) &&
      (join.joinType != Inner || join.right.stats.sizeInBytes <= join.left.stats.sizeInBytes))

  private def broadcastsLeft(join: Join): Boolean =
    !broadcastsRight(join) && (hintToBroadcastLeft(join.hint) || isSmall(join.left, join))

  /** Whether Spark would broadcast a side for its size, which any hint of a strategy overrules. */
  private def isSmall(side: LogicalPlan, join: Join): Boolean =
    (join.hint.leftHint ++ join.hint.rightHint).forall(_.strategy.isEmpty) &&
      canBroadcastBySize(side, conf)

  private def offer(
      probe: LogicalPlan,
      probeKeys: Seq[Expression],
      build: LogicalPlan,
      buildKeys: Seq[Expression]
  ): LogicalPlan = {
    lazy val leastScanSize =
      if (isNarrowed(build)) BigInt(0)
      else (build.stats.sizeInBytes * UnfilteredSizeRatio).max(conf.autoBroadcastJoinThreshold)
    val usable = probeKeys.zipWithIndex.filter { case (key, _) =>
      build.deterministic && key.deterministic && NativeValues.hasLiterals(key.dataType)
    }
    usable.foldLeft(probe) { case (plan, (probeKey, index)) =>
      place(plan, probeKey) { (key, scan) =>
        Some(JoinKeyFilter(key, build, buildKeys, index))
          .filter(_ => canUse(scan, key) && scan.stats.sizeInBytes > leastScanSize)
      }
    }
  }

  /** Whether a plan gives some chosen rows, rather than all of a table's. */
  private def isNarrowed(plan: LogicalPlan): Boolean = plan.exists {
    case Filter(condition, _) =>
      !splitConjunctivePredicates(condition).forall(_.isInstanceOf[IsNotNull])
    case _: LocalRelation | _: Range | _: OneRowRelation | _: GlobalLimit => true
    case _ => false
  }

  private def filesOf(plan: LogicalPlan): Option[PlannedFiles] = plan match {
    case relation: DataSourceV2ScanRelation =>
      ScanAdapter.filesOf(relation.scan, None).flatMap(_.toOption)
    case _ => None
  }

  private def canUse(relation: DataSourceV2ScanRelation, key: Expression): Boolean =
    filesOf(relation).exists { files =>
      val test = In(key, Seq(Literal.default(key.dataType)))
      val prunes = key.references.forall(column => files.partitionColumns(column.name))
      (prunes && !SubqueryExpression.hasSubquery(key)) ||
      FilterTranslator.forSchema(files.testable).translate(test).exact
    }

  /** Follows a key down to the scans that it comes from, wherever dropping a row early is safe. */
  private def place(plan: LogicalPlan, key: Expression)(
      filterFor: (Expression, DataSourceV2ScanRelation) => Option[DynamicPruningSubquery]
  ): LogicalPlan = {
    def below(child: LogicalPlan, rewritten: Expression) =
      if (rewritten.references.nonEmpty && rewritten.references.subsetOf(child.outputSet))
        place(child, rewritten)(filterFor)
      else child
    def onScan(scan: DataSourceV2ScanRelation, conditions: Seq[Expression]) =
      filterFor(key, scan)
        .filterNot(added => conditions.exists(isSameOffer(_, added)))
        .fold(plan)(added => Filter((conditions :+ added).reduce(And), scan))

    plan match {
      case _ if !plan.expressions.forall(_.deterministic) => plan
      case scan: DataSourceV2ScanRelation => onScan(scan, Nil)
      case Filter(condition, scan: DataSourceV2ScanRelation) =>
        onScan(scan, splitConjunctivePredicates(condition))
      case filter: Filter => filter.mapChildren(below(_, key))
      case project: Project =>
        project.mapChildren(below(_, replaceAlias(key, getAliasMap(project))))
      case groups: Aggregate =>
        val grouped = replaceAlias(key, getAliasMap(groups))
        // A group of collated strings has several values, of which a filter could drop some.
        val columns = AttributeSet(groups.groupingExpressions.collect {
          case column: Attribute if NativeValues.hasLiterals(column.dataType) => column
        })
        if (grouped.references.subsetOf(columns)) groups.mapChildren(below(_, grouped)) else plan
      case union: Union if key.references.subsetOf(union.outputSet) =>
        union.mapChildren { child =>
          val renamed = AttributeMap(union.output.zip(child.output))
          below(child, key.transform { case column: Attribute => renamed(column) })
        }
      // A broadcast side must stay as it is, or the filters that it feeds could not reuse it.
      case join: Join =>
        val left = join.joinType match {
          case _: InnerLike => !broadcastsLeft(join)
          case LeftOuter | LeftExistence(_) => true
          case _ => false
        }
        val right = join.joinType match {
          case _: InnerLike => !broadcastsRight(join)
          case kind => kind == RightOuter
        }
        join.withNewChildren(
          Seq(
            if (left) below(join.left, key) else join.left,
            if (right) below(join.right, key) else join.right
          )
        )
      case _ => plan
    }
  }

  private def isSameOffer(condition: Expression, added: DynamicPruningSubquery): Boolean =
    condition match {
      case earlier: DynamicPruningSubquery =>
        earlier.pruningKey.semanticEquals(added.pruningKey) &&
        earlier.buildKeys.corresponds(added.buildKeys)(_ semanticEquals _)
      case _ => false
    }
}
