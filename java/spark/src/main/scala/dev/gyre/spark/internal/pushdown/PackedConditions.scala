package dev.gyre.spark.internal.pushdown

import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.shim.SparkShim
import dev.gyre.spark.internal.types.SparkTypes
import dev.gyre.{Filter, KeySet}
import org.apache.spark.broadcast.Broadcast
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.expressions.{Expression, InSet}
import org.apache.spark.sql.types._
import org.apache.spark.unsafe.types.UTF8String

/**
 * Conditions as they travel to tasks. A list of keys goes as one array, which is quick to send, and
 * a task makes one native set of it for all of its files.
 */
private[gyre] final class PackedConditions private (
    others: NativeConditions,
    exactLists: List[PackedConditions.KeyList],
    hintedLists: List[PackedConditions.KeyList]
) extends Serializable {

  /** Makes the native filters. `own` gets each set, to close when the scans have begun. */
  def unpack(own: KeySet => Unit): NativeConditions = {
    def allOf(lists: List[PackedConditions.KeyList]) = Filter.allOf(lists.map { list =>
      val set = list.toSet
      own(set)
      Filter.column(list.path.asJava).in(set)
    }.asJava)
    val columns = (exactLists ++ hintedLists).map(_.path.head).toSet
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

  private def keyList(condition: Expression, columns: StructType): Option[KeyList] =
    condition match {
      case InSet(key @ Operand(operand), values) if columns.names.contains(operand.column.name) =>
        val path = operand.path.toList
        val present = values.iterator.filter(_ != null)
        Some(key.dataType).collect {
          case _: IntegerType | _: LongType | _: DateType | _: TimestampType |
              _: TimestampNTZType =>
            new Counts(path, key.dataType, present.map(_.asInstanceOf[Number].longValue).toArray)
          case text if SparkShim.isBytewiseString(text) =>
            new Texts(path, present.map(_.asInstanceOf[UTF8String].getBytes).toArray)
        }
      case _ => None
    }

  private sealed abstract class KeyList(val path: List[String]) extends Serializable {
    def toSet: KeySet
  }

  private final class Counts(path: List[String], dataType: DataType, values: Array[Long])
      extends KeyList(path) {
    override def toSet: KeySet = KeySet.of(SparkTypes.toRequested(dataType), values)
  }

  private final class Texts(path: List[String], values: Array[Array[Byte]]) extends KeyList(path) {
    override def toSet: KeySet = KeySet.ofBytes(java.util.Arrays.asList(values: _*))
  }
}
