package dev.gyre.spark.internal.rules

import dev.gyre.spark.internal.pushdown.{RowCondition, TotalsTranslator}
import dev.gyre.spark.internal.scan.{AllRows, PushedScan, TotalsOfRows}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.aggregate.{
  AggregateExpression,
  Partial,
  PartialMerge
}
import org.apache.spark.sql.execution.aggregate.{BaseAggregateExec, HashAggregateExec}
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.execution.exchange.ShuffleExchangeExec
import org.apache.spark.sql.execution.{FilterExec, ProjectExec, SortExec, SparkPlan}
import org.apache.spark.sql.types.StructType

/**
 * Replaces the partial aggregate before a shuffle with a scan that gives its buffers. Spark's own
 * pushdown of aggregates would cast each partial sum of decimals to a type that it may overflow.
 */
private[internal] object PushTotals extends PredicateHelper {

  def apply(plan: SparkPlan): SparkPlan = plan.transformUp { case shuffle: ShuffleExchangeExec =>
    shuffle.mapChildren {
      case partial: BaseAggregateExec => replace(plan, partial).getOrElse(partial)
      case other => other
    }
  }

  /** The plan that gives the rows of `partial`, in any order, if its scan can compute them. */
  private def replace(plan: SparkPlan, partial: BaseAggregateExec): Option[SparkPlan] = {
    val isPartial = partial.requiredChildDistributionExpressions.isEmpty &&
      partial.aggregateExpressions.forall(_.mode == Partial) && partial.output.nonEmpty &&
      partial.expressions.forall(_.deterministic)
    for {
      source <- sourceOf(partial.child) if isPartial
      // Spark tests and totals in one loop, which only grouping makes the slower way.
      if source.conditions.isEmpty || partial.groupingExpressions.nonEmpty
      pushed <- push(partial, source)
      keys = partial.groupingExpressions.map(source.inline)
      if CometRules
        .activeIn(partial.session)
        .forall(_.prefersScan(plan, partial, keys, source.node))
    } yield {
      // Adaptive execution finds the place of a stage in the logical plan by these.
      pushed.copyTagsFrom(partial)
      pushed
    }
  }

  /**
   * A scan and what lies between it and an aggregate.
   *
   * @param inline
   *   puts an expression in terms of the scan's columns
   */
  private final case class Source(
      node: BatchScanExec,
      scan: PushedScan,
      conditions: Seq[RowCondition],
      inline: Expression => Expression
  )

  private def sourceOf(plan: SparkPlan): Option[Source] = plan match {
    case GyreScan(node, scan) =>
      val isOpen = scan.request.delivery == AllRows
      // A query may spell a column's name in another letter case.
      val columns = AttributeMap(node.output.map(column => column -> column))
      val respell = (_: Expression).transformUp { case c: Attribute => columns.getOrElse(c, c) }
      Some(Source(node, scan, Nil, respell))
        .filter(_ => isOpen && node.keyGroupedPartitioning.isEmpty)
    case sort: SortExec if !sort.global => sourceOf(sort.child)
    case ProjectExec(list, child) if list.forall(_.deterministic) =>
      val aliases = AttributeMap(list.collect { case alias: Alias =>
        alias.toAttribute -> alias.child
      })
      val expand = (_: Expression).transformUp { case c: Attribute => aliases.getOrElse(c, c) }
      // Longer chains could grow without bound as they are expanded.
      sourceOf(child)
        .filter(_ => child.collect { case _: ProjectExec => () }.length < MostProjections)
        .map(source => source.copy(inline = expand.andThen(source.inline)))
    case FilterExec(condition, child) =>
      for {
        source <- sourceOf(child)
        tests = splitConjunctivePredicates(source.inline(condition))
        conditions <- all(tests.map(RowCondition.of(_, source.scan.files.testable)))
      } yield source.copy(conditions = source.conditions ++ conditions)
    case _ => None
  }

  private val MostProjections = 3

  private def push(partial: BaseAggregateExec, source: Source): Option[SparkPlan] = {
    val groups = partial.groupingExpressions.map {
      case alias: Alias => source.inline(alias.child)
      case column => source.inline(column)
    }
    val aggregates = partial.aggregateExpressions.map(source.inline(_))
    val used = AttributeSet((groups ++ aggregates).flatMap(_.references))
    val (input, fields) = GyreScan.narrowed(source.node, source.scan, used)

    val translator = new TotalsTranslator(input)
    val wholeKeys = groups.map(translator.key)
    for {
      keys <- all(wholeKeys.zip(groups).map { case (k, g) => k.orElse(translator.keyOfGroups(g)) })
      buffers <- all(aggregates.map(a => translator.buffer(a.asInstanceOf[AggregateExpression])))
      values = keys ++ buffers.flatten
      if translator.output.nonEmpty && values.map(_.dataType) == partial.output.map(_.dataType)
      if partial.output.map(_.exprId) == bufferedColumns(partial).map(_.exprId)
      scan = totalsScan(source, fields, translator)
      rows = ProjectExec(values.zip(partial.output).map(as), scan)
      plan <- if (wholeKeys.forall(_.isDefined)) Some(rows) else merging(partial, rows)
    } yield plan
  }

  private def bufferedColumns(partial: BaseAggregateExec): Seq[Attribute] =
    partial.groupingExpressions.map(_.toAttribute) ++
      partial.aggregateExpressions.flatMap(_.aggregateFunction.inputAggBufferAttributes)

  private def as(pair: (Expression, Attribute)): NamedExpression =
    Alias(pair._1, pair._2.name)(pair._2.exprId)

  private def totalsScan(source: Source, columns: StructType, translator: TotalsTranslator) = {
    val request = source.scan.request.copy(
      columns = columns,
      evaluated = source.scan.request.evaluated ++ source.conditions,
      delivery = TotalsOfRows(translator.totals)
    )
    // A runtime filter's column is only a name now. One id lets equal scans share an exchange.
    val filters = source.node.runtimeFilters.map(_.transformUp { case column: AttributeReference =>
      column.withExprId(ExprId(-1))
    })
    val scan = source.scan.copy(request = request)
    val node = source.node.copy(output = translator.output, scan = scan, runtimeFilters = filters)
    node.copyTagsFrom(source.node)
    node
  }

  /** Combines the groups that share a key, so that no more rows are shuffled than before. */
  private def merging(partial: BaseAggregateExec, rows: SparkPlan): Option[SparkPlan] =
    Some(partial).collect { case hash: HashAggregateExec =>
      hash.copy(
        groupingExpressions = hash.groupingExpressions.map(_.toAttribute),
        aggregateExpressions =
          hash.aggregateExpressions.map(_.copy(mode = PartialMerge, filter = None)),
        initialInputBufferOffset = hash.groupingExpressions.length,
        child = rows
      )
    }

  private def all[T](parts: Seq[Option[T]]): Option[Seq[T]] =
    Some(parts.flatten).filter(_.length == parts.length)
}
