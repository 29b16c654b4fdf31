package dev.gyre.spark.internal.rules

import java.util.Locale

import dev.gyre.spark.internal.files.{ScanConsumer, VortexFileFormat, VortexTable}
import dev.gyre.spark.internal.settings.VortexOptions
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction
import org.apache.spark.sql.catalyst.expressions.{
  AliasHelper,
  Attribute,
  AttributeSet,
  Expression,
  Literal
}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.util.CaseInsensitiveStringMap

/** Turns V1 relations of Vortex files into V2 ones, which alone have the full pushdown. */
private[internal] object ScanRelationsThroughV2 extends Rule[LogicalPlan] with AliasHelper {

  /** Spark plans a V2 scan in time that grows with the square of the columns that it reads. */
  private val MaxColumns = 1000

  /** For the same reason, only a table this narrow keeps unused columns for the sake of merging. */
  private val MaxColumnsToMerge = 200

  override def apply(plan: LogicalPlan): LogicalPlan = {
    val isScalarSubquery = plan match {
      case Subquery(total: Aggregate, false) => total.groupingExpressions.isEmpty
      case _ => false
    }
    lazy val used = AttributeSet(plan.output ++ plan.flatMap(_.references))
    def readsFewColumns(logical: LogicalRelation) =
      logical.output.length <= MaxColumns || logical.output.count(used.contains) <= MaxColumns

    // `operands` are those of the aggregate that `node` feeds, if there is one.
    def convert(node: LogicalPlan, operands: Option[Seq[Expression]]): LogicalPlan = node match {
      case logical: LogicalRelation if !logical.isStreaming =>
        logical.relation match {
          case files: HadoopFsRelation
              if isVortex(files) && !needsV1(logical, files) && readsFewColumns(logical) =>
            val mayBeMerged = isScalarSubquery && logical.output.length <= MaxColumnsToMerge
            val arePlain = operands.exists(_.forall(isPlain))
            toV2(logical, files, ScanConsumer(operands.isDefined, arePlain, mayBeMerged))
          case _ => logical
        }
      case aggregate: Aggregate => node.mapChildren(convert(_, Some(operandsOf(aggregate))))
      case project: Project => node.mapChildren(convert(_, operands.map(below(project, _))))
      case _: Filter => node.mapChildren(convert(_, operands))
      case _ => node.mapChildren(convert(_, None))
    }
    if (VortexOptions.isPlanning(conf)) convert(plan, None) else plan
  }

  /** The keys of an aggregate, and the arguments of its functions. */
  private def operandsOf(aggregate: Aggregate): Seq[Expression] =
    aggregate.groupingExpressions ++ aggregate.aggregateExpressions
      .flatMap(_.collect { case function: AggregateFunction => function })
      .flatMap(_.children)

  /** Replaces only bare columns. Whole expressions could double with each projection of a chain. */
  private def below(project: Project, operands: Seq[Expression]): Seq[Expression] = {
    val aliases = getAliasMap(project)
    operands.map {
      case column: Attribute => aliases.get(column).fold[Expression](column)(_.child)
      case other => other
    }
  }

  private def isPlain(operand: Expression) =
    operand.isInstanceOf[Attribute] || operand.isInstanceOf[Literal]

  private def toV2(logical: LogicalRelation, files: HadoopFsRelation, consumer: ScanConsumer) = {
    val name = logical.catalogTable.fold(VortexFileFormat.ShortName)(_.identifier.unquotedString)
    DataSourceV2Relation
      .create(VortexTable(name, files)(consumer), None, None, CaseInsensitiveStringMap.empty)
      .copy(output = logical.output)
  }

  private def isVortex(files: HadoopFsRelation) = files.fileFormat.isInstanceOf[VortexFileFormat] &&
    (files.location.isInstanceOf[CatalogFileIndex] || files.location
      .isInstanceOf[PartitioningAwareFileIndex])

  /**
   * Only V1 knows buckets, and the statistics that ANALYZE TABLE left for the cost-based optimiser.
   */
  private def needsV1(logical: LogicalRelation, files: HadoopFsRelation) =
    files.bucketSpec.isDefined ||
      (conf.cboEnabled && logical.catalogTable.exists(_.stats.exists(_.rowCount.isDefined))) ||
      conf
        .getConf(SQLConf.USE_V1_SOURCE_LIST)
        .toLowerCase(Locale.ROOT)
        .split(',')
        .exists(_.trim == VortexFileFormat.ShortName)
}
