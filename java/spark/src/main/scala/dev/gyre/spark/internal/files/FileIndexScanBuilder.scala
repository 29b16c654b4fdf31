package dev.gyre.spark.internal.files

import dev.gyre.spark.internal.shim.CatalystScanBuilder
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
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.types.StructType

/**
 * Takes what decides the listing of a scan of plain files: filters on partitions and on
 * `_metadata`, the columns, and an aggregate. [[PushIntoScans]] does the rest later.
 */
private[internal] sealed class FileIndexScanBuilder private (
    spark: SparkSession,
    source: FileSource,
    consumer: ScanConsumer
) extends CatalystScanBuilder(spark)
    with SupportsPushDownRequiredColumns
    with PredicateHelper {
  private val allColumns = StructType(source.dataSchema ++ source.partitionSchema)
  private var selection = FileSelection(allColumns)

  override def pushFilters(filters: Seq[Expression]): Seq[Expression] = {
    val partitionNames = source.partitionSchema.names.toSet
    val usable = filters.filter { filter =>
      filter.deterministic && filter.references.nonEmpty &&
      !SubqueryExpression.hasSubquery(filter) && !filter.exists(_.isInstanceOf[PythonUDF])
    }
    val partitionColumns = AttributeSet(
      usable.flatMap(_.references).filter(a => partitionNames(a.name))
    )
    val (onPartitions, others) = usable.partition(_.references.subsetOf(partitionColumns))
    selection = selection.copy(
      partitionFilters =
        onPartitions ++ others.flatMap(extractPredicatesWithinOutputSet(_, partitionColumns)),
      metadataFilters = others.filter { filter =>
        !filter.references.exists(column => allColumns.names.contains(column.name)) &&
        FileMetadata.decidesSplits(filter)
      }
    )
    // Spark pushes an aggregate only below a plan with no filter left. Elsewhere they stay in
    // sight, since Spark prunes one side of a join only if it sees a filter on the other.
    if (consumer.isAggregate && onPartitions.length == filters.length) Nil else filters
  }

  // Spark only logs these, and fails the query on one that it cannot print, such as a binary null.
  // The scan describes its own filters.
  override def pushedFilters: Array[Predicate] = Array.empty

  override def pruneColumns(required: StructType): Unit = {
    // A default is a value of the column's whole type.
    val withDefaults =
      source.dataSchema.filter(_.metadata.contains(EXISTS_DEFAULT_COLUMN_METADATA_KEY))
    val used = required.map(field => withDefaults.find(_.name == field.name).getOrElse(field))
    val columns =
      if (!consumer.mayBeMerged || !used.forall(field => allColumns.names.contains(field.name)))
        used
      else allColumns.map(field => used.find(_.name == field.name).getOrElse(field))
    selection = selection.copy(columns = StructType(columns))
  }

  protected def select(aggregation: Aggregation): Boolean = {
    selection = selection.copy(aggregate =
      PartialAggregate.of(aggregation, source.dataSchema, source.partitionSchema)
    )
    selection.aggregate.isDefined
  }

  override def build(): Scan = new FileIndexScan(spark, source, selection)
}

private[internal] object FileIndexScanBuilder {

  /**
   * Spark translates any aggregate for a builder that takes some, and fails an assertion on
   * conditions such as `NOT coalesce(flag, false)`. So it is offered only those of plain columns.
   */
  def apply(spark: SparkSession, source: FileSource, consumer: ScanConsumer): ScanBuilder =
    if (!consumer.aggregatesPlainColumns) new FileIndexScanBuilder(spark, source, consumer)
    else
      new FileIndexScanBuilder(spark, source, consumer) with SupportsPushDownAggregates {
        override def pushAggregation(aggregation: Aggregation): Boolean = select(aggregation)
      }
}

/**
 * What the plan does with a scan's rows.
 *
 * @param isAggregate
 *   they go straight into an aggregate
 * @param aggregatesPlainColumns
 *   its keys and arguments are columns or constants, so the files' statistics may answer it
 * @param mayBeMerged
 *   they feed a scalar subquery. Spark merges such subqueries if their scans are equal, so the scan
 *   keeps all of its columns until the physical plan
 */
private[internal] final case class ScanConsumer(
    isAggregate: Boolean,
    aggregatesPlainColumns: Boolean,
    mayBeMerged: Boolean
)
