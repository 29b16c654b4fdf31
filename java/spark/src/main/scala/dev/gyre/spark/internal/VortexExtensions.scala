package dev.gyre.spark.internal

import java.util.Locale

import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, ExprCode, TrueLiteral}
import org.apache.spark.sql.catalyst.plans.logical._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.execution.datasources._
import org.apache.spark.sql.execution.datasources.v2.DataSourceV2Relation
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.util.CaseInsensitiveStringMap
import org.apache.spark.sql.{SaveMode, SparkSessionExtensions, SparkSessionExtensionsProvider}

/**
 * Gyre's planning rules, which touch only Vortex relations. Spark finds them as a service, and the
 * plugin names them for the launchers that do not look, so applying them twice is harmless.
 */
final class VortexExtensions extends SparkSessionExtensionsProvider {
  override def apply(extensions: SparkSessionExtensions): Unit =
    // Rules see every query, and those compiled for another line of Spark would break them all.
    if (SparkLine.matches()) {
      ToParquetCommand.addTo(extensions)
      extensions.injectCheckRule(_ => RefuseOverwritingInput)
      // These run just before Spark pushes operators into V2 scans.
      extensions.injectPreCBORule(_ => ScanRelationsThroughV2)
      extensions.injectPreCBORule(_ => MarkFilteredJoinInputs)
    }
}

/** Turns V1 relations of Vortex files into V2 ones, which alone have the full pushdown. */
private object ScanRelationsThroughV2 extends Rule[LogicalPlan] {

  /** Spark plans a V2 scan in time that grows with the square of the columns that it reads. */
  private val MaxColumns = 1000

  override def apply(plan: LogicalPlan): LogicalPlan = plan.transform {
    case logical: LogicalRelation if !logical.isStreaming =>
      logical.relation match {
        case files: HadoopFsRelation
            if isVortex(files) && !needsV1(logical, files) && readsFewColumns(plan, logical) =>
          val name =
            logical.catalogTable.fold(VortexFileFormat.ShortName)(_.identifier.unquotedString)
          DataSourceV2Relation
            .create(VortexTable(name, files), None, None, CaseInsensitiveStringMap.empty)
            .copy(output = logical.output)
        case _ => logical
      }
  }

  private def readsFewColumns(plan: LogicalPlan, logical: LogicalRelation) = {
    lazy val used = AttributeSet(plan.output ++ plan.flatMap(_.references))
    logical.output.length <= MaxColumns || logical.output.count(used.contains) <= MaxColumns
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

/**
 * Spark prunes one side of a join at run time only if it sees a selective filter on the other. A
 * filter that the scan handles is gone from the plan by then, so this leaves a token in its place.
 */
private object MarkFilteredJoinInputs extends Rule[LogicalPlan] with PredicateHelper {
  private val Token = EqualTo(FilteredInScan(), Literal.TrueLiteral)

  override def apply(plan: LogicalPlan): LogicalPlan = mark(plan, feedsJoin = false)

  private def mark(plan: LogicalPlan, feedsJoin: Boolean): LogicalPlan = plan match {
    case Filter(condition, scan: DataSourceV2Relation) if scan.table.isInstanceOf[VortexTable] =>
      val marked = condition.exists(_.isInstanceOf[FilteredInScan])
      if (feedsJoin && isLikelySelective(condition) && !marked) Filter(And(condition, Token), scan)
      else plan
    // A subquery is planned apart, and may then become one side of a join.
    case _: Join | _: Subquery => plan.mapChildren(mark(_, feedsJoin = true))
    // The token would keep an aggregate or a limit from reaching the scan.
    case all: Aggregate if all.groupingExpressions.isEmpty =>
      plan.mapChildren(mark(_, feedsJoin = false))
    case _: GlobalLimit => plan.mapChildren(mark(_, feedsJoin = false))
    case _ => plan.mapChildren(mark(_, feedsJoin))
  }
}

/** Always true, but not foldable, so that it outlasts the optimiser. */
private final case class FilteredInScan() extends LeafExpression with Predicate {
  override def nullable: Boolean = false

  override def prettyName: String = "filtered_in_scan"

  override def eval(input: InternalRow): Any = true

  override protected def doGenCode(context: CodegenContext, result: ExprCode): ExprCode =
    ExprCode.forNonNullValue(TrueLiteral)
}

/**
 * An overwrite deletes its target first. Spark refuses an INSERT that reads it, but not a `save`.
 */
private object RefuseOverwritingInput extends (LogicalPlan => Unit) {
  override def apply(plan: LogicalPlan): Unit = plan.foreach {
    case insert: InsertIntoHadoopFsRelationCommand
        if insert.mode == SaveMode.Overwrite && !SparkInternals.overwritesDynamically(insert) =>
      val inputs = insert.query
        .collectWithSubqueries { case logical: LogicalRelation => logical.relation }
        .collect {
          case files: HadoopFsRelation if files.fileFormat.isInstanceOf[VortexFileFormat] =>
            files.location.rootPaths
        }
        .flatten
      if (inputs.contains(insert.outputPath))
        throw SparkInternals.cannotOverwriteInput(insert.outputPath)
    case _ =>
  }
}
