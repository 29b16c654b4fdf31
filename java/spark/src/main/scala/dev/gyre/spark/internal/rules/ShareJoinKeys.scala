package dev.gyre.spark.internal.rules

import scala.collection.mutable

import dev.gyre.spark.internal.pushdown.KeyList
import dev.gyre.spark.internal.scan.{KeySource, PushedScan, ScanRequest, SharedKeys}
import dev.gyre.spark.internal.settings.VortexOptions
import org.apache.spark.sql.catalyst.expressions.IsNotNull
import org.apache.spark.sql.catalyst.plans._
import org.apache.spark.sql.execution.SparkPlan
import org.apache.spark.sql.execution.adaptive.QueryStageExec
import org.apache.spark.sql.execution.exchange.BroadcastExchangeExec
import org.apache.spark.sql.execution.joins.{BaseJoinExec, BroadcastHashJoinExec}
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.StructType

/**
 * Lets a large scan skip the rows that a join would drop, before they are shuffled.
 *
 * Reading a key under a filter costs a small fraction of shuffling and sorting its rows. So a scan
 * gets the keys of each filtered table that it is joined to, and that table's are narrowed in turn
 * by the smaller ones joined to it. [[OfferJoinKeys]] does the same for nothing with a broadcast.
 */
private[internal] object ShareJoinKeys {

  /** The most rows of a source to test for each row of the scan that it is for. */
  private val SourceRowsForARow = 8

  /** The longest chain of tables that narrow one another. */
  private val MostHops = 4

  /** The rows of `target` matter only if `source` has their keys. */
  private final class Edge(val source: KeyOrigin, val target: KeyOrigin, val isBroadcast: Boolean)

  def apply(plan: SparkPlan): SparkPlan = {
    val nodes = withinStages(plan)
    val edges = nodes.collect { case join: BaseJoinExec => edgesOf(join) }.flatten
    if (edges.isEmpty) plan
    else {
      val graph = new Graph(edges, nodes.collect { case GyreScan(_, scan) => scan })
      def share(plan: SparkPlan): SparkPlan = plan match {
        // It must stay as it is, or the runtime filters that it feeds could not reuse it.
        case _: BroadcastExchangeExec => plan
        case GyreScan(node, scan) =>
          val request = scan.request.copy(sharedKeys = graph.keysFor(node))
          val narrowed = node.copy(scan = scan.copy(request = request))
          narrowed.copyTagsFrom(node)
          narrowed
        case _ => plan.mapChildren(share)
      }
      share(plan)
    }
  }

  private def withinStages(plan: SparkPlan): Seq[SparkPlan] = plan.flatMap {
    case stage: QueryStageExec => withinStages(stage.plan)
    case node => Seq(node)
  }

  private def edgesOf(join: BaseJoinExec): Seq[Edge] = {
    val (toLeft, toRight) = join match {
      // One null on its right side empties the result.
      case hash: BroadcastHashJoinExec if hash.isNullAwareAntiJoin => (false, false)
      case _ =>
        join.joinType match {
          case _: InnerLike | LeftSemi => (true, true)
          case LeftOuter | LeftExistence(_) => (false, true)
          case kind => (kind == RightOuter, false)
        }
    }
    for {
      (leftKey, rightKey) <- join.leftKeys.zip(join.rightKeys)
      (left, right) = ((join.left, leftKey), (join.right, rightKey))
      ((from, fromKey), (to, toKey)) <-
        Seq(left -> right).filter(_ => toRight) ++ Seq(right -> left).filter(_ => toLeft)
      source <- KeyLineage.sourceOf(from, fromKey).toSeq
      if source.field.path.length == 1 && KeyList.holds(source.field.dataType)
      if !source.scan.files.skipsDamage
      target <- KeyLineage.targetOf(to, toKey).toSeq
    } yield new Edge(source, target, isBroadcast(from))
  }

  private def isBroadcast(side: SparkPlan): Boolean = side match {
    case stage: QueryStageExec => isBroadcast(stage.plan)
    case _ => side.isInstanceOf[BroadcastExchangeExec]
  }

  /** @param scans all of the plan's, of which those in earlier stages have run some sources */
  private final class Graph(edges: Seq[Edge], scans: Seq[PushedScan]) {
    private val leastTargetRows = VortexOptions.sharedKeysMinRows(SQLConf.get)
    private val known = mutable.Map.empty[KeySource, KeySource]
    scans.foreach(remember)

    private def remember(scan: PushedScan): Unit = for (shared <- scan.request.sharedKeys) {
      known(shared.source) = shared.source
      remember(shared.source.scan)
    }

    def keysFor(node: SparkPlan): Seq[SharedKeys] = for {
      edge <- edges if (edge.target.node eq node) && rowsOf(edge.target) >= leastTargetRows
      if rowsOf(edge.source) / SourceRowsForARow <= rowsOf(edge.target)
      keys <- along(edge, List(node)).toSeq
      // The broadcast has those keys, unless other tables narrow them further.
      if !edge.isBroadcast || keys.source.scan.request.sharedKeys.nonEmpty
    } yield keys

    private def along(edge: Edge, downstream: List[SparkPlan]): Option[SharedKeys] = {
      val (source, chain) = (edge.source, edge.source.node :: downstream)
      val upstream = for {
        earlier <- edges if (earlier.target.node eq source.node) && downstream.length < MostHops
        if !chain.exists(_ eq earlier.source.node) && rowsOf(earlier.source) <= rowsOf(source)
        keys <- along(earlier, chain).toSeq
      } yield keys
      val own = source.scan.request
      val isFiltered =
        own.evaluated.nonEmpty || !own.conditions.exact.forall(_.isInstanceOf[IsNotNull])
      if (!isFiltered && upstream.isEmpty) None
      else {
        val request = ScanRequest(
          StructType(Seq(source.scan.files.testable(source.field.column.name))),
          own.conditions,
          evaluated = own.evaluated,
          sharedKeys = upstream
        )
        val keys =
          KeySource(PushedScan(source.scan.files, request), isFiltered, rowsOf(edge.target))
        Some(SharedKeys(edge.target.field.path.toList, known.getOrElseUpdate(keys, keys)))
      }
    }

    private def rowsOf(origin: KeyOrigin) = origin.scan.files.estimatedRows
  }
}
