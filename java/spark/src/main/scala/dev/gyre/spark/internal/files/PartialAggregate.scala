package dev.gyre.spark.internal.files

import dev.gyre.spark.internal.pushdown.NativeConditions
import dev.gyre.spark.internal.scan.{FileReader, OneBatch, ReaderChain}
import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.types.{NativeValues, SparkTypes}
import dev.gyre.{ColumnStatistics, Constant, Filter, Literal, ReadField, RowRange}
import org.apache.spark.sql.connector.expressions.aggregate._
import org.apache.spark.sql.connector.expressions.{Expression, NamedReference}
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.execution.datasources.PartitionedFile
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector
import org.apache.spark.sql.types._
import org.apache.spark.sql.vectorized.{ColumnVector, ColumnarBatch}

/**
 * COUNT, MIN and MAX, grouped by partition columns at most. Spark combines the partial results.
 *
 * A file answers in one row whatever its statistics settle. For the rest it hands over its rows,
 * since a single row is a partial result too: its value for MIN and MAX, and 1 for COUNT.
 */
private[internal] final case class PartialAggregate(
    groups: Seq[StructField],
    measures: Seq[Measure]
) {
  def schema: StructType = StructType(
    groups ++ measures.map(m => StructField(m.toString, m.dataType))
  )

  /** Spark adds up counts, and the sum of no rows would be null rather than 0. */
  def closingRow: Option[PartitionReader[ColumnarBatch]] =
    if (groups.isEmpty) Some(new OneBatch(neutralRow)) else None

  /** One row that changes none of the measures. */
  private def neutralRow: ColumnarBatch = {
    val vectors = measures.map { measure =>
      val vector = new ConstantColumnVector(1, measure.dataType)
      if (measure.identity == Literal.NULL) vector.setNull()
      else vector.setLong(measure.identity.asLong)
      vector
    }
    new ColumnarBatch(vectors.toArray[ColumnVector], 1)
  }

  def read(file: PartitionedFile, split: OpenSplit): PartitionReader[ColumnarBatch] = {
    val answers = settle(split)

    /** Rows in which the measures that `column` leaves out change nothing. */
    def rows(where: NativeConditions)(column: PartialFunction[Measure, OutputColumn]) =
      split.select(
        groups.map(split.column) ++ measures.map(m => column.applyOrElse(m, (_: Measure).neutral)),
        where
      )
    val open = measures.distinct.filterNot(answers.contains)
    val summary = Seq(rows(NativeConditions()) {
      case m if answers.contains(m) => m.of(answers(m))
    })
      .filter(_ => file.start == 0)
      .map(_.copy(rows = new RowRange(0, 1)))
    val extremes = open.collectFirst { case _: Measure.Extreme =>
      rows(NativeConditions()) {
        case m: Measure.Extreme if open.contains(m) => split.column(m.field)
      }
    }
    val counts = open.collect { case count @ Measure.Count(field) =>
      rows(NativeConditions(Filter.column(field.name).isNotNull, columns = Set(field.name))) {
        case `count` => count.of(Literal.of(1L))
      }
    }
    new ReaderChain((summary ++ extremes ++ counts).iterator.map(new FileReader(_)))
  }

  /** The answers for a whole file that need none of its data. */
  private def settle(split: OpenSplit): Map[Measure, Literal] = {
    val fields = measures.collect {
      case Measure.Count(field) => field
      case Measure.Extreme(field, _) => field
    }.distinct
    val read = split.select(fields.map(split.column))
    val statistics = fields.zip(read.file.statistics(read.schema).asScala).toMap
    val rows = read.file.rowCount
    measures.flatMap { measure =>
      val answer = measure match {
        case Measure.CountRows => Some(Literal.of(rows))
        case Measure.Count(field) =>
          Some(statistics(field).nullCount)
            .filter(_.isPresent)
            .map(n => Literal.of(rows - n.getAsLong))
        case Measure.Extreme(field, greatest) =>
          extreme(statistics(field), field.dataType, greatest, rows)
      }
      answer.map(measure -> _)
    }.toMap
  }

  /** Bounds leave out NaN, which is the greatest value in Spark. */
  private def extreme(
      column: ColumnStatistics,
      dataType: DataType,
      greatest: Boolean,
      rows: Long
  ) = {
    val nans =
      if (dataType == FloatType || dataType == DoubleType) column.nanCount.orElse(-1) else 0L
    if (column.nullCount.orElse(-1) == rows) Some(Literal.NULL)
    else if (!greatest) Option(column.min.orElse(null)).filter(_ => column.minIsExact)
    else if (nans > 0) Some(Literal.of(Double.NaN))
    else Option(column.max.orElse(null)).filter(_ => column.maxIsExact && nans == 0)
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
    else Some(PartialAggregate(groups.flatten, measures.flatten))
  }
}

/** One aggregate function. `identity` is the partial result that changes nothing. */
private[internal] sealed abstract class Measure(val dataType: DataType, val identity: Literal)
    extends Serializable {

  /** A column in which every row has this partial result. */
  def of(result: Literal): OutputColumn = OutputColumn(
    ReadField.constant(toString, SparkTypes.toRequested(dataType), Constant.of(result)),
    dataType
  )

  def neutral: OutputColumn = of(identity)
}

private[internal] object Measure {
  case object CountRows extends Measure(LongType, Literal.of(0L)) {
    override def toString: String = "COUNT(*)"
  }

  final case class Count(field: StructField) extends Measure(LongType, Literal.of(0L)) {
    override def toString: String = s"COUNT(${field.name})"
  }

  final case class Extreme(field: StructField, greatest: Boolean)
      extends Measure(field.dataType, Literal.NULL) {
    override def toString: String = s"${if (greatest) "MAX" else "MIN"}(${field.name})"
  }
}
