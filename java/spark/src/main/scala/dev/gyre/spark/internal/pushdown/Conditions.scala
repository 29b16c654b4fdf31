package dev.gyre.spark.internal.pushdown

import dev.gyre.Filter
import dev.gyre.spark.internal.shim.Converters._
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.types.StructType

/**
 * The conditions that were pushed into a scan.
 *
 * @param exact
 *   conditions that Spark will not test again
 * @param hints
 *   conditions that only save work, as Spark drops the rows that fail them anyway
 */
private[gyre] final case class Conditions(
    exact: Seq[Expression] = Nil,
    hints: Seq[Expression] = Nil
) {

  /** Translates them for all files of a table that has these columns. */
  def translate(columns: StructType): NativeConditions = {
    val translator = FilterTranslator.forSchema(columns)
    val required = exact.map { condition =>
      val translation = translator.translate(condition)
      if (!translation.exact) throw new IllegalStateException(s"A scan cannot apply $condition")
      translation.filter
    }
    NativeConditions(
      Filter.allOf(required.asJava),
      Filter.allOf(hints.map(translator.translate(_).filter).asJava),
      (exact ++ hints).flatMap(_.references).map(_.name).toSet
    )
  }
}

/** Translated [[Conditions]], and the names of the top-level columns that they may test. */
private[gyre] final case class NativeConditions(
    filter: Filter = Filter.TRUE,
    optionalFilter: Filter = Filter.TRUE,
    columns: Set[String] = Set.empty
) {
  def and(other: NativeConditions): NativeConditions = NativeConditions(
    filter.and(other.filter),
    optionalFilter.and(other.optionalFilter),
    columns ++ other.columns
  )
}
