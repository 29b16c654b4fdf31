package dev.gyre.spark.internal

import dev.gyre.Filter
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.{
  AttributeSet,
  Expression,
  PredicateHelper,
  PythonUDF,
  SubqueryExpression
}
import org.apache.spark.sql.catalyst.util.ResolveDefaultColumnsUtils.EXISTS_DEFAULT_COLUMN_METADATA_KEY
import org.apache.spark.sql.connector.expressions.aggregate.Aggregation
import org.apache.spark.sql.connector.expressions.filter.Predicate
import org.apache.spark.sql.connector.expressions.{
  NamedReference,
  NullOrdering,
  SortDirection,
  SortOrder
}
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.execution.datasources.FileIndex
import org.apache.spark.sql.types.StructType

/** The files of a scan, their columns other than the partition's, and the read's options. */
private[internal] final case class ScanSource(
    location: FileIndex,
    dataSchema: StructType,
    partitionSchema: StructType,
    options: Map[String, String]
)

/** What the optimiser has asked of a scan. */
private[internal] final case class Pushed(
    columns: StructType,
    partitionFilters: Seq[Expression] = Nil,
    metadataFilters: Seq[Expression] = Nil,
    conditions: Conditions = Conditions(),
    limit: Option[Int] = None,
    topN: Option[TopN] = None,
    aggregate: Option[PartialAggregate] = None
)

private[internal] final class VortexScanBuilder(
    spark: SparkSession,
    rowCounts: RowCountEstimator,
    source: ScanSource
) extends CatalystScanBuilder(spark)
    with SupportsPushDownRequiredColumns
    with SupportsPushDownAggregates
    with SupportsPushDownLimit
    with SupportsPushDownTopN
    with PredicateHelper {
  private var pushed = Pushed(StructType(source.dataSchema ++ source.partitionSchema))

  override def pushFilters(filters: Seq[Expression]): Seq[Expression] = {
    val partitionNames = source.partitionSchema.names.toSet
    val tableNames = partitionNames ++ source.dataSchema.names
    val usable = filters.filter { filter =>
      filter.deterministic && filter.references.nonEmpty &&
      !SubqueryExpression.hasSubquery(filter) && !filter.exists(_.isInstanceOf[PythonUDF])
    }
    val partitionColumns = AttributeSet(
      usable.flatMap(_.references).filter(a => partitionNames(a.name))
    )
    val (onPartitions, others) = usable.partition(_.references.subsetOf(partitionColumns))
    val translator = FilterTranslator.forSchema(source.dataSchema)
    val (exact, inexact) = others.partition(translator.translate(_).exact)
    pushed = pushed.copy(
      partitionFilters =
        onPartitions ++ others.flatMap(extractPredicatesWithinOutputSet(_, partitionColumns)),
      metadataFilters = inexact.filter(filter =>
        !filter.references.exists(a => tableNames(a.name)) && FileMetadata.decidesSplits(filter)
      ),
      conditions = Conditions(exact, inexact.filter(translator.translate(_).filter != Filter.TRUE))
    )
    filters.filterNot((onPartitions ++ exact).contains)
  }

  // Spark only logs these, and fails the query on one that it cannot print, such as a binary null.
  // The scan describes its own filters.
  override def pushedFilters: Array[Predicate] = Array.empty

  override def pruneColumns(required: StructType): Unit = {
    // A default is a value of the column's whole type.
    val withDefaults =
      source.dataSchema.filter(_.metadata.contains(EXISTS_DEFAULT_COLUMN_METADATA_KEY))
    pushed = pushed.copy(columns =
      StructType(required.map(f => withDefaults.find(_.name == f.name).getOrElse(f)))
    )
  }

  /**
   * Under a filter on data, statistics say nothing and Spark aggregates as fast as a scan could.
   */
  override def pushAggregation(aggregation: Aggregation): Boolean =
    pushed.conditions.exact.isEmpty && {
      pushed = pushed.copy(aggregate =
        PartialAggregate.of(aggregation, source.dataSchema, source.partitionSchema)
      )
      pushed.aggregate.isDefined
    }

  override def pushLimit(limit: Int): Boolean = {
    pushed = pushed.copy(limit = Some(limit))
    true
  }

  override def pushTopN(orders: Array[SortOrder], limit: Int): Boolean = {
    // A threshold must not come from the rows of a file that is skipped later on.
    val trusted = !VortexOptions(spark, source.options).fileSource.ignoreCorruptFiles
    val topN = for {
      order <- orders.headOption if trusted && 0 < limit && limit <= TopN.MaxCount
      column <- Some(order.expression).collect { case reference: NamedReference =>
        reference.fieldNames
      }
      key <- source.dataSchema.find(field => column.sameElements(Seq(field.name)))
      if NativeValues.hasLiterals(key.dataType)
    } yield TopN(
      key,
      order.direction == SortDirection.DESCENDING,
      order.nullOrdering == NullOrdering.NULLS_FIRST,
      limit
    )
    pushed = pushed.copy(topN = topN)
    topN.isDefined
  }

  /** Each task keeps to the limit by itself, so Spark must still apply it to their union. */
  override def isPartiallyPushed: Boolean = true

  override def build(): Scan = new VortexScan(spark, rowCounts, source, pushed)
}
