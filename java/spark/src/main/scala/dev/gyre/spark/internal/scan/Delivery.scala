package dev.gyre.spark.internal.scan

import dev.gyre.Nearest
import dev.gyre.spark.internal.pushdown.{Totals, VectorScore}
import org.apache.spark.sql.types.StructField

/** What a scan hands over of the rows that pass. */
private[gyre] sealed trait Delivery extends Serializable {

  /** The most rows that a task needs to give. */
  def limit: Option[Int] = Some(this).collect { case FirstRows(count) => count }

  def totals: Option[Totals] = Some(this).collect { case TotalsOfRows(wanted) => wanted }
}

private[gyre] case object AllRows extends Delivery

/** `LIMIT count`. */
private[gyre] final case class FirstRows(count: Int) extends Delivery

/** `ORDER BY key, ... LIMIT count`. Only the first key matters to the scan. */
private[gyre] final case class TopN(
    key: StructField,
    descending: Boolean,
    nullsFirst: Boolean,
    count: Int
) extends Delivery {
  override def toString: String =
    s"${key.name} ${if (descending) "DESC" else "ASC"} NULLS ${if (nullsFirst) "FIRST" else "LAST"} LIMIT $count"
}

private[gyre] object TopN {

  /** Beyond this, keeping the best keys twice, here and in Spark, costs more than it saves. */
  val MaxCount = 10000

  val FirstWindowRows = 8192L
}

/**
 * `ORDER BY` a score of a column and a constant vector, the nearest first, `LIMIT count`. Each
 * split gives all rows that could be among them, and Spark's function has the last word.
 */
private[gyre] final case class NearestRows(
    column: String,
    query: Seq[Float],
    metric: Nearest.Metric,
    count: Int
) extends Delivery {
  def search: Nearest = Nearest.of(column, query.toArray, metric, count).withContenders()

  override def toString: String = s"${VectorScore.Names(metric)}($column) LIMIT $count"
}

/** Totals that are computed from the request's columns, and handed over in their place. */
private[gyre] final case class TotalsOfRows(wanted: Totals) extends Delivery
