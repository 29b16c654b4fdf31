package dev.gyre.spark.internal.pushdown

import dev.gyre.Nearest.Metric
import dev.gyre.spark.internal.vector.Distances
import org.apache.spark.sql.catalyst.analysis.TypeCheckResult
import org.apache.spark.sql.catalyst.expressions.codegen.{CodegenContext, ExprCode}
import org.apache.spark.sql.catalyst.expressions.objects.StaticInvoke
import org.apache.spark.sql.catalyst.expressions.{BinaryExpression, Expression}
import org.apache.spark.sql.catalyst.util.ArrayData
import org.apache.spark.sql.types.{ArrayType, DataType, FloatType}

/** One of the functions of two vectors that Spark has from 4.2 on, for the lines before. */
private[gyre] final case class VectorScore(metric: Metric, left: Expression, right: Expression)
    extends BinaryExpression {
  override def prettyName: String = VectorScore.Names(metric)

  override def toString: String = s"$prettyName($left, $right)"

  override def dataType: DataType = FloatType

  override def nullable: Boolean = true

  override def checkInputDataTypes(): TypeCheckResult =
    children.map(_.dataType).find(!VectorScore.isVector(_)) match {
      case None => TypeCheckResult.TypeCheckSuccess
      case Some(other) =>
        TypeCheckResult.TypeCheckFailure(s"it needs ARRAY<FLOAT>, so cast the ${other.sql} to that")
    }

  override protected def nullSafeEval(one: Any, other: Any): Any =
    Distances.score(metric, prettyName, one.asInstanceOf[ArrayData], other.asInstanceOf[ArrayData])

  override protected def doGenCode(context: CodegenContext, result: ExprCode): ExprCode = {
    val score = context.freshName("score")
    val constant = s"${classOf[Metric].getCanonicalName}.${metric.name}"
    nullSafeCodeGen(
      context,
      result,
      (one, other) => s"""
        Float $score = ${classOf[Distances].getName}.score($constant, "$prettyName", $one, $other);
        if ($score == null) ${result.isNull} = true; else ${result.value} = $score.floatValue();"""
    )
  }

  override protected def withNewChildrenInternal(one: Expression, other: Expression): Expression =
    copy(left = one, right = other)
}

private[gyre] object VectorScore {
  val Names: Map[Metric, String] = Map(
    Metric.L2 -> "vector_l2_distance",
    Metric.COSINE -> "vector_cosine_similarity",
    Metric.INNER_PRODUCT -> "vector_inner_product"
  )

  /** Spark's own functions have become calls of these methods by the time that a plan is made. */
  private val SparkClass = "org.apache.spark.sql.catalyst.expressions.VectorFunctionImplUtils"
  private val SparkMethods = Map(
    "vectorL2Distance" -> Metric.L2,
    "vectorCosineSimilarity" -> Metric.COSINE,
    "vectorInnerProduct" -> Metric.INNER_PRODUCT
  )

  private def isVector(dataType: DataType): Boolean = dataType match {
    case ArrayType(FloatType, _) => true
    case _ => false
  }

  /** The score that an expression computes, whether the function is Spark's or Gyre's. */
  def of(expression: Expression): Option[VectorScore] = expression match {
    case score: VectorScore => Some(score)
    case call: StaticInvoke if call.staticObject.getName == SparkClass =>
      SparkMethods.get(call.functionName).map(VectorScore(_, call.arguments(0), call.arguments(1)))
    case _ => None
  }
}
