package dev.gyre.iceberg.spark.internal.scan

import scala.collection.mutable
import scala.util.Try

import dev.gyre.spark.internal.pushdown.{AmongKeys, PartitionTest}
import dev.gyre.spark.internal.shim.Converters._
import org.apache.iceberg.expressions.{Evaluator, Projections, Expression => IcebergExpression}
import org.apache.iceberg.spark.{SparkSchemaUtil, SparkUtil, SparkV2Filters}
import org.apache.iceberg.{FileScanTask, PartitionSpec, Schema, StructLike}
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.Expression
import org.apache.spark.sql.catalyst.optimizer.UnwrapCastInBinaryComparison
import org.apache.spark.sql.catalyst.plans.logical.{Filter, LocalRelation}
import org.apache.spark.sql.catalyst.util.V2ExpressionBuilder
import org.apache.spark.sql.connector.expressions.filter.Predicate
import org.apache.spark.sql.types.{DoubleType, FloatType, StructField, StructType}

/**
 * Tells from a planned file's partition whether it can hold a row that meets conditions that were
 * learnt at run time. Spark evaluates any expression of identity partitions, and Iceberg projects
 * plain comparisons through the other transforms.
 */
private final class TaskPruner(conditions: Seq[Expression], projection: Schema) {
  private val testsBySpec = mutable.Map.empty[Int, StructLike => Boolean]

  def mayMatch(task: FileScanTask): Boolean =
    testsBySpec.getOrElseUpdate(task.spec.specId, testFor(task.spec))(task.partition)

  private def testFor(spec: PartitionSpec): StructLike => Boolean = {
    val tests = identityTest(spec) +: transformTests(spec)
    partition => tests.forall(_(partition))
  }

  private def identityTest(spec: PartitionSpec): StructLike => Boolean = {
    val sources = for {
      (field, position) <- spec.fields.asScala.toList.zipWithIndex if field.transform.isIdentity
      column <- Option(projection.asStruct.field(field.sourceId))
    } yield (column, position)
    val test = PartitionTest(
      conditions,
      StructType(sources.map { case (column, _) =>
        StructField(column.name, SparkSchemaUtil.convert(column.`type`))
      })
    )
    partition =>
      test(InternalRow.fromSeq(sources.map { case (column, position) =>
        SparkUtil.internalToSpark(column.`type`, partition.get(position, classOf[AnyRef]))
      }))
  }

  private def transformTests(spec: PartitionSpec): Seq[StructLike => Boolean] = {
    // Iceberg binds by the spec's names, which a snapshot from before a rename does not have.
    val (identities, others) = spec.fields.asScala.toList.partition(_.transform.isIdentity)
    val transformed = (others.map(_.sourceId).toSet -- identities.map(_.sourceId))
      .flatMap(id => Option(projection.asStruct.field(id)))
      .filter(column => column.name == spec.schema.findColumnName(column.fieldId))
      .map(_.name)
    for {
      condition <- conditions if condition.references.forall(column => transformed(column.name))
      converted <- toIceberg(condition.transform { case among: AmongKeys => among.asInSet })
      evaluator <- Try {
        new Evaluator(spec.partitionType, Projections.inclusive(spec).project(converted))
      }.toOption
    } yield (partition: StructLike) => evaluator.eval(partition)
  }

  /** Floats are left out: Iceberg tells the two zeros apart, and Spark does not. */
  private def toIceberg(condition: Expression): Option[IcebergExpression] = {
    val filter = Filter(condition, LocalRelation(condition.references.toSeq))
    val withoutCasts = UnwrapCastInBinaryComparison(filter).asInstanceOf[Filter].condition
    Some(withoutCasts)
      .filterNot(_.exists(part => part.dataType == FloatType || part.dataType == DoubleType))
      // Spark fails an assertion on some conditions, such as `id IS NULL AND NULL`.
      .flatMap(plain => Try(new V2ExpressionBuilder(plain, true).build()).toOption.flatten)
      .collect { case predicate: Predicate => predicate }
      .flatMap(predicate => Try(Option(SparkV2Filters.convert(predicate))).toOption.flatten)
  }
}
