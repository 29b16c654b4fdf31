package dev.gyre.spark.internal.shim

import org.apache.spark.sql.catalyst.expressions.variant._
import org.apache.spark.sql.catalyst.expressions.{Expression, Literal}

/** Calls of `variant_get` and `try_variant_get`. */
private[internal] object VariantPath {

  /** The variant, and a constant path in the native scan's form, which cannot hold a quote. */
  def unapply(expression: Expression): Option[(Expression, String)] = expression match {
    case get: VariantGet if get.path.isInstanceOf[Literal] =>
      for {
        text <- Option(get.path.eval())
        segments <- VariantPathParser.parse(text.toString)
        steps = segments.toSeq.collect {
          case ObjectExtraction(key) if !key.contains('"') => "[\"" + key + "\"]"
          case ArrayExtraction(index) if index >= 0 => s"[$index]"
        }
        if steps.length == segments.length
      } yield (get.child, steps.mkString("$", "", ""))
    case _ => None
  }

  /** The same call, on the whole of another variant. */
  def ofRoot(get: Expression, variant: Expression): Expression =
    get.withNewChildren(Seq(variant, Literal("$")))
}
