package dev.gyre.spark.internal.pushdown

import java.util.Arrays

import dev.gyre.KeySet
import dev.gyre.spark.internal.shim.SparkShim
import dev.gyre.spark.internal.types.SparkTypes
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.ColumnVector
import org.apache.spark.unsafe.types.UTF8String

/** Keys in one array, which is quick to send. They may repeat, and none is null. */
private[gyre] sealed trait KeyList extends Serializable {
  def length: Int

  def toSet: KeySet
}

private[gyre] object KeyList {
  private val CountTypes =
    Set[DataType](IntegerType, LongType, DateType, TimestampType, TimestampNTZType)

  def holds(dataType: DataType): Boolean =
    CountTypes(dataType) || SparkShim.isBytewiseString(dataType)

  /** Lists values of a type that it [[holds]], in Spark's internal form. */
  def of(dataType: DataType, values: Iterator[Any]): KeyList =
    if (CountTypes(dataType))
      new Counts(dataType, values.map(_.asInstanceOf[Number].longValue).toArray)
    else new Texts(values.map(_.asInstanceOf[UTF8String].getBytes).toArray)

  def concat(dataType: DataType, lists: Seq[KeyList]): KeyList =
    if (CountTypes(dataType))
      new Counts(dataType, Array.concat(lists.collect { case some: Counts => some.values }: _*))
    else new Texts(Array.concat(lists.collect { case some: Texts => some.values }: _*))

  /** Collects the values of vectors, with one for each run of equal ones. */
  final class Builder(dataType: DataType) {
    private var counts = new Array[Long](16)
    private val texts = Array.newBuilder[Array[Byte]]
    private val isText = !CountTypes(dataType)
    private val isLong = dataType.defaultSize == java.lang.Long.BYTES
    private var lastCount = 0L
    private var lastText: UTF8String = _
    private var collected = 0
    private var collectedBytes = 0L

    def length: Int = collected

    /** About what the keys take on the heap. */
    def bytes: Long = collectedBytes

    def add(vector: ColumnVector, rows: Int): Unit = {
      var row = 0
      while (row < rows) {
        if (!vector.isNullAt(row)) {
          if (isText) addText(vector.getUTF8String(row))
          else addCount(if (isLong) vector.getLong(row) else vector.getInt(row).toLong)
        }
        row += 1
      }
    }

    private def addCount(count: Long): Unit = if (count != lastCount || collected == 0) {
      lastCount = count
      if (collected == counts.length) counts = Arrays.copyOf(counts, 2 * collected)
      counts(collected) = count
      collected += 1
      collectedBytes += java.lang.Long.BYTES
    }

    private def addText(text: UTF8String): Unit = if (text != lastText) {
      lastText = text.copy()
      texts += lastText.getBytes
      collected += 1
      collectedBytes += ArrayBytes + text.numBytes
    }

    def result(): KeyList =
      if (isText) new Texts(texts.result())
      else new Counts(dataType, Arrays.copyOf(counts, collected))
  }

  private val ArrayBytes = 24

  private final class Counts(dataType: DataType, val values: Array[Long]) extends KeyList {
    override def length: Int = values.length

    override def toSet: KeySet = KeySet.of(SparkTypes.toRequested(dataType), values)
  }

  private final class Texts(val values: Array[Array[Byte]]) extends KeyList {
    override def length: Int = values.length

    override def toSet: KeySet = KeySet.ofBytes(Arrays.asList(values: _*))
  }
}
