package dev.gyre.spark.internal

import java.util.Optional

import dev.gyre.spark.internal.Converters._
import dev.gyre.{ColumnStatistics, DType, Literal}
import org.apache.spark.sql.catalyst.expressions.AttributeReference
import org.apache.spark.sql.connector.expressions.aggregate._
import org.apache.spark.sql.connector.expressions.{Expression, NamedReference}
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

/**
 * COUNT, MIN and MAX, grouped by partition columns at most. Spark combines the partial results.
 *
 * A file answers in one row whatever its statistics settle. For the rest it hands over its rows,
 * since a single row is a partial result too: its value for MIN and MAX, and 1 or 0 for COUNT.
 */
private[internal] final case class PartialAggregate(
    partitionSchema: StructType,
    groups: Seq[StructField],
    measures: Seq[Measure]
) {
  def schema: StructType = StructType(
    groups ++ measures.map(m => StructField(m.toString, m.dataType))
  )

  /** Spark adds up counts, and the sum of no rows would be null rather than 0. */
  def closingRow: Option[ColumnarBatch] =
    if (groups.isEmpty) Some(PartialAggregate.row(measures.map(_.neutral))) else None

  def read(file: PartitionedFile, split: OpenSplit): PartitionReader[ColumnarBatch] = {
    def partitionValue(field: StructField) =
      Some(partitionSchema.names.indexOf(field.name))
        .filter(_ >= 0)
        .map(OutputColumn.partition(partitionSchema, file, _))

    val keys = groups.flatMap(partitionValue)
    val footer = new Footer(split, partitionValue(_).map(_.value))
    val answers = measures.map(measure => measure -> footer.answer(measure))
    val summary = Some(keys ++ answers.map { case (measure, answer) =>
      answer.fold(measure.neutral)(OutputColumn.Constant(measure.dataType, _))
    }).filter(_ => file.start == 0 && split.file.rowCount > 0).map(PartialAggregate.row)
    val rows = Some(answers).filter(_.exists(_._2.isEmpty)).map { _ =>
      val columns = answers.map {
        case (Measure.Count(field), None) => OutputColumn.Presence(field)
        case (Measure.Extreme(field, _), None) => OutputColumn.Stored(field)
        case (measure, _) => measure.neutral
      }
      new SplitScan(split, keys ++ columns, Conditions())
    }
    new ThenOneBatch(rows, summary)
  }
}

private[internal] object PartialAggregate {
  def of(
      aggregation: Aggregation,
      dataSchema: StructType,
      partitionSchema: StructType
  ): Option[PartialAggregate] = {
    def field(expression: Expression, among: Seq[StructField]) = expression match {
      case column: NamedReference =>
        among.find(field => column.fieldNames.sameElements(Seq(field.name)))
      case _ => None
    }
    val all = dataSchema ++ partitionSchema
    def extreme(column: Expression, greatest: Boolean) =
      field(column, all)
        .filter(f => NativeValues.hasLiterals(f.dataType))
        .map(Measure.Extreme(_, greatest))

    val groups = aggregation.groupByExpressions.toSeq.map(field(_, partitionSchema))
    val measures: Seq[Option[Measure]] = aggregation.aggregateExpressions.toSeq.map {
      case _: CountStar => Some(Measure.CountRows)
      case count: Count if !count.isDistinct => field(count.column, all).map(Measure.Count)
      case min: Min => extreme(min.column, greatest = false)
      case max: Max => extreme(max.column, greatest = true)
      case _ => None
    }
    if ((groups ++ measures).contains(None)) None
    else Some(PartialAggregate(partitionSchema, groups.flatten, measures.flatten))
  }

  private def row(values: Seq[OutputColumn.Constant]): ColumnarBatch = {
    val vectors = values.map { constant =>
      val column = new ConstantColumn(constant.dataType, constant.value)
      column.resize(1)
      column.vector: ColumnVector
    }
    new ColumnarBatch(vectors.toArray, 1)
  }
}

private[internal] sealed abstract class Measure(val dataType: DataType, identity: Any)
    extends Serializable {

  /** The partial result that changes nothing. */
  def neutral: OutputColumn.Constant = OutputColumn.Constant(dataType, identity)
}

private[internal] object Measure {
  case object CountRows extends Measure(LongType, 0L) {
    override def toString: String = "COUNT(*)"
  }

  final case class Count(field: StructField) extends Measure(LongType, 0L) {
    override def toString: String = s"COUNT(${field.name})"
  }

  final case class Extreme(field: StructField, greatest: Boolean)
      extends Measure(field.dataType, null) {
    override def toString: String = s"${if (greatest) "MAX" else "MIN"}(${field.name})"
  }
}

/** The answers for a whole file that need none of its data. */
private final class Footer(split: OpenSplit, partitionValue: StructField => Option[Any]) {
  private val rows = split.file.rowCount
  private lazy val statistics = split.file.statistics().asScala

  def answer(measure: Measure): Option[Any] = measure match {
    case Measure.CountRows => Some(rows)
    case Measure.Count(field) =>
      about(field)(value => if (value == null) 0L else rows) { (column, stored) =>
        if (!stored.nullable) Some(rows)
        else Some(column.nullCount).filter(_.isPresent).map(rows - _.getAsLong)
      }
    case Measure.Extreme(field, greatest) =>
      about(field)(identity) { (column, stored) =>
        if (column.nullCount.orElse(-1) == rows) Some(null)
        else if (NativeValues.fit(field.dataType, stored) == Fit.Unrelated) None
        else if (greatest) max(column, field.dataType)
        else bound(column.min, column.minIsExact, field.dataType)
      }
  }

  /** Bounds leave out NaN, which is the greatest value in Spark. */
  private def max(column: ColumnStatistics, dataType: DataType): Option[Any] =
    (dataType, column.nanCount.orElse(-1)) match {
      case (FloatType | DoubleType, -1L) => None
      case (FloatType, nans) if nans > 0 => Some(Float.NaN)
      case (DoubleType, nans) if nans > 0 => Some(Double.NaN)
      case _ => bound(column.max, column.maxIsExact, dataType)
    }

  private def bound(value: Optional[Literal], exact: Boolean, dataType: DataType) =
    if (value.isPresent && exact) NativeValues.fromLiteral(value.get, dataType) else None

  private def about(field: StructField)(constant: Any => Any)(
      stored: (ColumnStatistics, DType) => Option[Any]
  ): Option[Any] = partitionValue(field).map(constant).orElse {
    val schema = split.schema
    schema.locate(
      Operand(AttributeReference(field.name, field.dataType)(), Seq(field.name), field.dataType)
    ) match {
      case OperandSource.Absent(value) => Some(constant(value))
      // A column's statistics know nothing of rows that are null as a whole.
      case OperandSource.InFile(_, dtype) if !schema.columns.nullable =>
        schema.find(schema.columns, field.name).flatMap(statistics.lift).flatMap(stored(_, dtype))
      case _ => None
    }
  }
}

/** The batches of a reader, and then one more. */
private final class ThenOneBatch(
    first: Option[PartitionReader[ColumnarBatch]],
    last: Option[ColumnarBatch]
) extends PartitionReader[ColumnarBatch] {
  private var firstIsDone = false

  override def next(): Boolean = !firstIsDone && {
    firstIsDone = !first.exists(_.next())
    !firstIsDone || last.isDefined
  }

  override def get(): ColumnarBatch = if (firstIsDone) last.get else first.get.get()

  override def close(): Unit = first.foreach(_.close())
}
