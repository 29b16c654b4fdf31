package dev.gyre.spark.internal.rules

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
 * stay its own.
 */
private[internal] object ReadVariantPaths extends Rule[SparkPlan] {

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
    val paths = uses
      .flatMap(_.collect {
        case get @ VariantPath(variant, path) if is(variant) => fieldFor(path, get.dataType)
      })
      .distinct
    if (paths.isEmpty || uses.exists(needsWhole)) chain
    else {
      def retyped(old: Attribute) = old.withDataType(StructType(paths))
      val scan: SparkPlan = withColumn(chain.last.asInstanceOf[BatchScanExec], retyped(column))
      chain.init.scanRight(scan) { (node, child) =>
        node.withNewChildren(Seq(child)).transformExpressionsDown {
          case get @ VariantPath(variant: Attribute, path) if variant.exprId == column.exprId =>
            val field = fieldFor(path, get.dataType)
            val parts = GetStructField(retyped(variant), paths.indexOf(field))
            val cast = VariantPath.ofRoot(get, GetStructField(parts, 0))
            if (NativeTypes(get.dataType)) Coalesce(Seq(GetStructField(parts, 1), cast)) else cast
          case variant: Attribute if variant.exprId == column.exprId => retyped(variant)
        }
      }
    }
  }

  private def fieldFor(path: String, wanted: DataType): StructField = {
    val typed = Some(wanted).filter(NativeTypes).map(StructField("typed_value", _))
    StructField(path, StructType(StructField("value", SparkShim.variantType) +: typed.toSeq))
  }

  private def withColumn(node: BatchScanExec, column: Attribute): BatchScanExec = {
    val scan = node.scan.asInstanceOf[PushedScan]
    val position = node.output.indexWhere(_.exprId == column.exprId)
    val columns = scan.request.columns
    val fields = columns.updated(position, columns(position).copy(dataType = column.dataType))
    val changed = node.copy(
      output = node.output.updated(position, column.asInstanceOf[AttributeReference]),
      scan = scan.copy(request = scan.request.copy(columns = StructType(fields)))
    )
    changed.copyTagsFrom(node)
    changed
  }
}
