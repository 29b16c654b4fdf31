package dev.gyre.spark.internal.rules

import scala.collection.mutable

import dev.gyre.spark.internal.scan.PushedScan
import dev.gyre.spark.internal.shim.{SparkShim, VariantPath}
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.catalyst.rules.Rule
import org.apache.spark.sql.catalyst.util.ResolveDefaultColumnsUtils
import org.apache.spark.sql.execution._
import org.apache.spark.sql.execution.aggregate.BaseAggregateExec
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec
import org.apache.spark.sql.types._

/**
 * Has a scan hand over only the paths of a variant column that the query gets from it.
 *
 * The column becomes a struct with two fields for each path: its values of the wanted type, and any
 * others as variants. Spark still casts those, where and when it would have, so results and errors
 * stay its own. Filters on the paths become hints, by which the scan skips chunks.
 */
private[internal] object ReadVariantPaths extends Rule[SparkPlan] with PredicateHelper {

  /** The types that the scan gives exactly as Spark's cast would. */
  private val NativeTypes = Set[DataType](
    BooleanType,
    ByteType,
    ShortType,
    IntegerType,
    LongType,
    FloatType,
    DoubleType,
    StringType,
    DateType,
    TimestampType,
    TimestampNTZType
  )

  override def apply(plan: SparkPlan): SparkPlan = plan.transformUp {
    case consumer @ (_: ProjectExec | _: BaseAggregateExec | _: TakeOrderedAndProjectExec) =>
      val chain = consumer +: downToScan(consumer.children.head)
      val rewritten = chain.last match {
        case GyreScan(node, _) =>
          node.output.filter(mayRewrite(_, consumer, node)).foldLeft(chain)(rewrite)
        case _ => chain
      }
      rewritten.head
  }

  /** This node and those below it, for as long as they pass a column on whatever its type. */
  private def downToScan(plan: SparkPlan): List[SparkPlan] = plan match {
    case _: ProjectExec | _: FilterExec | _: SortExec => plan :: downToScan(plan.children.head)
    case _ => List(plan)
  }

  private def mayRewrite(column: Attribute, consumer: SparkPlan, node: BatchScanExec) =
    SparkShim.isVariant(column.dataType) && !consumer.outputSet.contains(column) &&
      !AttributeSet(node.runtimeFilters).contains(column) &&
      !column.metadata.contains(ResolveDefaultColumnsUtils.EXISTS_DEFAULT_COLUMN_METADATA_KEY)

  private def rewrite(chain: List[SparkPlan], column: Attribute): List[SparkPlan] = {
    def is(expression: Expression) = expression.semanticEquals(column)
    def needsWhole(expression: Expression): Boolean = expression match {
      case VariantPath(variant, _) if is(variant) => false
      case _: IsNull | _: IsNotNull if is(expression.children.head) => false
      case _ => is(expression) || expression.children.exists(needsWhole)
    }
    val uses = chain.init.flatMap {
      case project: ProjectExec => project.projectList.filterNot(_.isInstanceOf[Attribute])
      case other => other.expressions
    }
    def fieldsOf(expression: Expression): Seq[StructField] = expression match {
      case Get(variant, field, _) if is(variant) => Seq(field)
      case _ => expression.children.flatMap(fieldsOf)
    }
    val paths = uses.flatMap(fieldsOf).distinct
    if (paths.isEmpty || uses.exists(needsWhole)) chain
    else {
      def retyped(old: Attribute) = old.withDataType(StructType(paths))
      val hints = chain.init.last match {
        case FilterExec(condition, _) =>
          splitConjunctivePredicates(condition).flatMap(hint(_, retyped(column), paths))
        case _ => Nil
      }
      val node = chain.last.asInstanceOf[BatchScanExec]
      val scan: SparkPlan = withColumn(node, retyped(column), hints)
      chain.init.scanRight(scan) { (above, child) =>
        above.withNewChildren(Seq(child)).transformExpressionsDown {
          case get @ Get(variant: Attribute, field, cast) if variant.exprId == column.exprId =>
            val parts = GetStructField(retyped(variant), paths.indexOf(field))
            val ofRest = cast(GetStructField(parts, 0))
            if (NativeTypes(get.dataType)) Coalesce(Seq(GetStructField(parts, 1), ofRest))
            else ofRest
          case variant: Attribute if variant.exprId == column.exprId => retyped(variant)
        }
      }
    }
  }

  /** A condition on the typed parts of paths alone that keeps every row that `condition` keeps. */
  private def hint(
      condition: Expression,
      column: Attribute,
      paths: Seq[StructField]
  ): Option[Expression] = {
    // A filter names its fields, and a path that is read as two types has two of one name.
    def isNamedOnce(field: StructField) = paths.count(_.name == field.name) == 1
    val tested = mutable.LinkedHashSet.empty[Expression]
    val onTyped = condition.transformDown {
      case get @ Get(variant: Attribute, field, _)
          if variant.exprId == column.exprId && NativeTypes(get.dataType) && isNamedOnce(field) =>
        val parts = GetStructField(column, paths.indexOf(field))
        tested += parts
        GetStructField(parts, 1)
    }
    // Each use of a column that was rewritten has the new type.
    val isOnlyOfPaths = !onTyped.exists {
      case other: Attribute => other != column
      case other => other.isInstanceOf[PlanExpression[_]]
    }
    val hasOtherTypes = tested.toSeq.map(parts => IsNotNull(GetStructField(parts, 0)))
    Some((onTyped +: hasOtherTypes).reduce[Expression](Or))
      .filter(_ => tested.nonEmpty && isOnlyOfPaths && condition.deterministic)
  }

  /**
   * Matches the reading of a path as some type. Gives the variant, the field to ask the scan for,
   * and Spark's own way from the variant at that path to the result.
   */
  private object Get {
    def unapply(get: Expression): Option[(Expression, StructField, Expression => Expression)] =
      get match {
        case VariantPath(variant, path) =>
          Some((variant, fieldFor(path, get.dataType), VariantPath.ofRoot(get, _)))
        // What `v:path::type` stands for.
        case cast: Cast if SparkShim.isVariant(cast.child.dataType) && NativeTypes(cast.dataType) =>
          VariantPath.unapply(cast.child).map { case (variant, path) =>
            (variant, fieldFor(path, cast.dataType), rest => cast.withNewChildren(Seq(rest)))
          }
        case _ => None
      }
  }

  private def fieldFor(path: String, wanted: DataType): StructField = {
    val typed = Some(wanted).filter(NativeTypes).map(StructField("typed_value", _))
    StructField(path, StructType(StructField("value", SparkShim.variantType) +: typed.toSeq))
  }

  private def withColumn(
      node: BatchScanExec,
      column: Attribute,
      hints: Seq[Expression]
  ): BatchScanExec = {
    val scan = node.scan.asInstanceOf[PushedScan]
    val position = node.output.indexWhere(_.exprId == column.exprId)
    val columns = scan.request.columns
    val fields = columns.updated(position, columns(position).copy(dataType = column.dataType))
    val conditions = scan.request.conditions.copy(hints = scan.request.conditions.hints ++ hints)
    val changed = node.copy(
      output = node.output.updated(position, column.asInstanceOf[AttributeReference]),
      scan = scan.copy(request =
        scan.request.copy(columns = StructType(fields), conditions = conditions)
      )
    )
    changed.copyTagsFrom(node)
    changed
  }
}
