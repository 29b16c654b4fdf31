package dev.gyre.spark.internal.rules

import dev.gyre.Filter
import dev.gyre.Nearest.Metric
import dev.gyre.spark.internal.pushdown.{
  Conditions,
  FilterTranslator,
  RowCondition,
  RuntimeCondition,
  VectorScore
}
import dev.gyre.spark.internal.scan._
import dev.gyre.spark.internal.settings.VortexOptions
import dev.gyre.spark.internal.types.NativeValues
import org.apache.spark.sql.catalyst.expressions.{Left => _, Right => _, _}
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.types.StructField

/**
 * Moves filters, the choice of columns, limits, top-N, searches and partial aggregates into the
 * scans of Vortex files.
 *
 * It works on the physical plan. Until then the query is planned just as on Parquet, with its
 * filters in sight, and by then the files are listed and the subqueries planned.
 */
private[internal] object PushIntoScans extends Rule[SparkPlan] with PredicateHelper {

  override def apply(plan: SparkPlan): SparkPlan =
    // Under adaptive execution the rule sees the whole plan, and then each stage of it again.
    if (!VortexOptions.isPlanning(conf) || plan.exists(GyreScan.unapply(_).isDefined)) plan
    else {
      val pushed = pushOperators(plan)
      if (!pushed.exists(GyreScan.unapply(_).isDefined)) pushed
      else {
        val joined = if (conf.dynamicPartitionPruningEnabled) ShareJoinKeys(pushed) else pushed
        if (VortexOptions.pushesAggregates(conf)) PushTotals(joined) else joined
      }
    }

  private def pushOperators(plan: SparkPlan): SparkPlan =
    plan.transformUp {
      case node: BatchScanExec => takeOver(node)
      case filter @ FilterExec(_, GyreScan(node, scan)) => pushFilter(filter, node, scan)
      case project @ ProjectExec(_, GyreScan(node, scan)) =>
        project.copy(child = keepColumns(project.references, node, scan))
      case project @ ProjectExec(_, filter @ FilterExec(_, GyreScan(node, scan))) =>
        val used = project.references ++ filter.references
        project.withNewChildren(Seq(filter.copy(child = keepColumns(used, node, scan))))
      case local: LocalLimitExec => local.mapChildren(pushLimit(local.limit, _))
      case first: CollectLimitExec if first.limit >= 0 =>
        first.mapChildren(pushLimit(first.limit, _))
      case top: TakeOrderedAndProjectExec if 0 < top.limit && top.limit <= TopN.MaxCount =>
        top.mapChildren(child =>
          top.sortOrder.headOption.fold(child)(pushTopN(_, top.limit, child))
        )
    }

  private def takeOver(node: BatchScanExec): SparkPlan =
    ScanAdapter.filesOf(node.scan, Some(node)) match {
      case None => node
      case Some(Left(reason)) =>
        node.copy(scan = ScanAdapter.Installed.get.annotate(node.scan, reason))
      case Some(Right(files)) =>
        val (awaited, filters) = node.runtimeFilters.zipWithIndex.collect {
          case (DynamicPruningExpression(keys: InSubqueryExec), number) =>
            RuntimeCondition.ofJoin(keys, number)
        }.unzip
        val scan = PushedScan(files, ScanRequest(files.readSchema()), awaited)
        node.copy(scan = scan, runtimeFilters = filters.flatten)
    }

  private def pushFilter(filter: FilterExec, node: BatchScanExec, scan: PushedScan): SparkPlan = {
    val translator = FilterTranslator.forSchema(scan.files.testable)
    def drops(condition: Expression) = translator.translate(condition).filter != Filter.TRUE
    def prunes(condition: Expression) =
      condition.references.forall(column => scan.files.partitionColumns(column.name))

    val conjuncts = splitConjunctivePredicates(filter.condition).filterNot(scan.files.guarantees)
    val (late, known) = conjuncts
      .filter(condition => condition.deterministic && condition.references.nonEmpty)
      .partition(_.exists(_.isInstanceOf[PlanExpression[_]]))
    val (exact, inexact) = known.partition(translator.translate(_).exact)
    // The filter keeps its own subquery, which must not run a second time for the scan.
    val (awaited, filters) = late
      .filter(condition => conf.subqueryReuseEnabled && RuntimeCondition.awaitsScalars(condition))
      .filter(condition => prunes(condition) || drops(RuntimeCondition.withStandIns(condition)))
      .zipWithIndex
      .map { case (condition, number) => RuntimeCondition.ofScalars(condition, number) }
      .unzip

    // Only from the front, since a condition may count on those before it to keep errors away.
    val others = conjuncts.filterNot(exact.contains)
    val evaluated = others.iterator
      .map(RowCondition.of(_, scan.files.testable))
      .takeWhile(_.exists(_.isOfFewValues))
      .flatten
      .toList

    val request = scan.request
      .copy(conditions = Conditions(exact, inexact.filter(drops)), evaluated = evaluated)
    val filtered = node.copy(
      scan = PushedScan(scan.files, request, scan.awaited ++ awaited),
      runtimeFilters = node.runtimeFilters ++ filters.flatten
    )
    val left = others.drop(evaluated.length)
    // The filter's output says which columns it has freed of nulls. So does the scan's now.
    val notNull = AttributeSet(exact.collect { case IsNotNull(column: Attribute) => column })
    val output = node.output.map(c => if (notNull.contains(c)) c.withNullability(false) else c)
    val child = filtered.copy(output = output)
    left.reduceOption(And).fold[SparkPlan](child)(FilterExec(_, child))
  }

  /** Stops handing over the columns that only the scan's own filters use. */
  private def keepColumns(used: AttributeSet, node: BatchScanExec, scan: PushedScan): SparkPlan = {
    val keys = AttributeSet(node.keyGroupedPartitioning.toSeq.flatten ++ node.runtimeFilters)
    val (output, fields) = GyreScan.narrowed(node, scan, used ++ keys)
    val request = scan.request.copy(columns = fields)
    node.copy(output = output, scan = scan.copy(request = request))
  }

  private def pushLimit(limit: Int, plan: SparkPlan): SparkPlan = plan match {
    case project: ProjectExec => project.mapChildren(pushLimit(limit, _))
    case GyreScan(node, scan) if scan.awaited.isEmpty =>
      node.copy(scan = scan.copy(request = scan.request.copy(delivery = FirstRows(limit))))
    case other => other
  }

  private def pushTopN(order: SortOrder, count: Int, plan: SparkPlan): SparkPlan = plan match {
    case project: ProjectExec
        if project.projectList.forall(_.deterministic) && isPlainKey(order.child) =>
      val sources = project.projectList.collect { case alias: Alias => alias.exprId -> alias.child }
      val key = order.child.transformUp { case column: Attribute =>
        sources.toMap.getOrElse(column.exprId, column)
      }
      project.mapChildren(pushTopN(order.copy(child = key), count, _))
    // A threshold must come only from rows that are sure to be in the result.
    case GyreScan(node, scan)
        if !scan.files.skipsDamage && scan.awaited.isEmpty && scan.request.delivery == AllRows =>
      def fieldOf(key: Expression): Option[StructField] = for {
        attribute <- Some(key).collect { case attribute: Attribute => attribute }
        column <- node.output.find(_.exprId == attribute.exprId)
        field <- scan.files.testable.find(_.name == column.name)
      } yield field
      val descending = order.direction == Descending
      val topN = fieldOf(order.child)
        .filter(field => NativeValues.hasLiterals(field.dataType))
        .map(TopN(_, descending, order.nullOrdering == NullsFirst, count))
      val nearest = for {
        score <- VectorScore.of(order.child).toSeq if descending == (score.metric != Metric.L2)
        (vectors, constant) <- Seq(score.left -> score.right, score.right -> score.left)
        field <- fieldOf(vectors)
        query <- queryVector(constant, score.metric)
      } yield NearestRows(field.name, query, score.metric, count)
      val delivery = (topN.toSeq ++ nearest).headOption.getOrElse(AllRows)
      node.copy(scan = scan.copy(request = scan.request.copy(delivery = delivery)))
    case _ => plan
  }

  private def isPlainKey(key: Expression): Boolean = key.isInstanceOf[Attribute] ||
    VectorScore.of(key).exists(_.children.forall(_.children.isEmpty))

  /** The numbers of a constant vector, unless no row has a score with it. */
  private def queryVector(constant: Expression, metric: Metric): Option[Seq[Float]] = Some(constant)
    .collect { case Literal(values: ArrayData, _) => values }
    .filterNot(values => (0 until values.numElements()).exists(values.isNullAt))
    .map(_.toFloatArray().toVector)
    .filter(query => query.nonEmpty && query.forall(java.lang.Float.isFinite))
    .filter(query => metric != Metric.COSINE || query.exists(_ != 0))
}
