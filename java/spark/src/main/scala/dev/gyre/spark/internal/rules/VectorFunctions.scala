package dev.gyre.spark.internal.rules

import java.util.{Collections, WeakHashMap}

import dev.gyre.Nearest.Metric
import dev.gyre.spark.internal.pushdown.VectorScore
import org.apache.spark.sql.SparkSessionExtensions
import org.apache.spark.sql.catalyst.FunctionIdentifier
import org.apache.spark.sql.catalyst.analysis.FunctionRegistry
import org.apache.spark.sql.catalyst.expressions.{Expression, ExpressionInfo}

/** Supplies the functions of two vectors where Spark lacks them. */
private object VectorFunctions {

  /** Spark would log a warning for each function that is added twice. */
  private val supplied = Collections.synchronizedMap(new WeakHashMap[SparkSessionExtensions, Unit])

  def addTo(extensions: SparkSessionExtensions): Unit = if (!supplied.containsKey(extensions)) {
    supplied.put(extensions, ())
    for ((metric, name) <- VectorScore.Names if !FunctionRegistry.expressions.contains(name)) {
      val about = new ExpressionInfo(classOf[VectorScore].getName, name)
      extensions.injectFunction((FunctionIdentifier(name), about, call(metric)))
    }
  }

  private def call(metric: Metric)(arguments: Seq[Expression]): Expression = arguments match {
    case Seq(left, right) => VectorScore(metric, left, right)
    case _ => throw new IllegalArgumentException(s"${VectorScore.Names(metric)} takes two vectors")
  }
}
