package dev.gyre.spark.internal.pushdown

import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.{Filter, KeySet}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.{Expression, InSet}
import org.apache.spark.sql.types.StructType

/**
 * Conditions as they travel to tasks. A list of keys goes as one array, which is quick to send, and
 * a task makes one native set of it for all of its files.
 */
private[gyre] final class PackedConditions private (
    others: NativeConditions,
    exactLists: List[PackedConditions.Listed],
    hintedLists: List[PackedConditions.Listed]
) extends Serializable {

  /** Makes the native filters. `own` gets each set, to close when the scans have begun. */
  def unpack(own: KeySet => Unit): NativeConditions = {
    def allOf(lists: List[PackedConditions.Listed]) = Filter.allOf(lists.map { case (path, keys) =>
      val set = keys.toSet
      own(set)
      Filter.column(path.asJava).in(set)
    }.asJava)
    val columns = (exactLists ++ hintedLists).map(_._1.head).toSet
    others.and(NativeConditions(allOf(exactLists), allOf(hintedLists), columns))
  }
}

private[gyre] object PackedConditions {

  /** Packs conditions for the files of a table in which these columns can be tested. */
  def apply(conditions: Conditions, columns: StructType): PackedConditions = {
    def split(all: Seq[Expression]) = {
      val lists = all.toList.map(condition => keyList(condition, columns).toRight(condition))
      (lists.flatMap(_.left.toOption), lists.flatMap(_.toOption))
    }
    val (exact, exactLists) = split(conditions.exact)
    val (hints, hintedLists) = split(conditions.hints)
    new PackedConditions(Conditions(exact, hints).translate(columns), exactLists, hintedLists)
  }

  /** Sends hints that were learnt at run time to each executor once, if there are any. */
  def broadcast(
      spark: SparkSession,
      hints: Seq[Expression],
      columns: StructType
  ): Option[Broadcast[PackedConditions]] =
    Some(hints.filter(_.references.exists(column => columns.names.contains(column.name))))
      .filter(_.nonEmpty)
      .map(tests => spark.sparkContext.broadcast(apply(Conditions(hints = tests), columns)))

  /** The hint that the field at a path has one of these keys. */
  def among(path: List[String], keys: KeyList): PackedConditions =
    new PackedConditions(NativeConditions(), Nil, List(path -> keys))

  private[pushdown] type Listed = (List[String], KeyList)

  private def keyList(condition: Expression, columns: StructType): Option[Listed] =
    Some(condition)
      .collect {
        case InSet(key, values) => (key, values.iterator)
        case among: AmongKeys => (among.child, among.keys.iterator)
      }
      .collect {
        case (key @ Operand(operand), values)
            if columns.names.contains(operand.column.name) && KeyList.holds(key.dataType) =>
          operand.path.toList -> KeyList.of(key.dataType, values.filter(_ != null))
      }
}
