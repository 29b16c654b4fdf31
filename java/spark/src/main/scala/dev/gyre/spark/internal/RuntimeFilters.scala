package dev.gyre.spark.internal

import org.apache.commons.lang3.SerializationUtils
import org.apache.spark.sql.catalyst.expressions.{AttributeReference, Expression, InSet}
import org.apache.spark.sql.connector.expressions.filter.Predicate
import org.apache.spark.sql.connector.expressions.{Literal, NamedReference}
import org.apache.spark.sql.types.StructType

/** The keys of a broadcast join, which Spark offers to the scan on its other side. */
private[internal] object RuntimeFilters {

  /** More keys travel with every task for little gain, since they prune little. */
  private val MaxDataKeys = 10000

  /** Conditions that are serialised once, however many tasks carry them. */
  final class Packed(bytes: Array[Byte]) extends Serializable {
    def unpack(): Seq[Expression] =
      if (bytes.isEmpty) Nil else SerializationUtils.deserialize[Array[Expression]](bytes).toSeq
  }

  /** The predicates that test one of these columns for a set of keys. */
  def on(columns: StructType, predicates: Seq[Predicate]): Seq[InSet] =
    predicates.filter(_.name == "IN").flatMap { predicate =>
      val keys = predicate.children.toSeq.tail.collect { case key: Literal[_] => key.value: Any }
      predicate.children.head match {
        case column: NamedReference if keys.length == predicate.children.length - 1 =>
          columns
            .find(field => column.fieldNames.sameElements(Seq(field.name)))
            .map(field => InSet(AttributeReference(field.name, field.dataType)(), keys.toSet))
        case _ => None
      }
    }

  def pack(conditions: Seq[InSet]): Packed = {
    val small = conditions.filter(_.hset.size <= MaxDataKeys).toArray[Expression]
    new Packed(if (small.isEmpty) Array.emptyByteArray else SerializationUtils.serialize(small))
  }
}
