package dev.gyre.spark.internal.rules

import org.apache.spark.sql.catalyst.FunctionIdentifier
import org.apache.spark.sql.catalyst.expressions.{
  Attribute,
  AttributeReference,
  Expression,
  ExpressionInfo
}
import org.apache.spark.sql.execution.command.LeafRunnableCommand
import org.apache.spark.sql.types.{LongType, StringType}
import org.apache.spark.sql.{Row, SparkSession, SparkSessionExtensions}

/**
 * `SELECT * FROM vortex_to_parquet('table')`. It is a table function because an extension cannot
 * add a procedure to Iceberg's catalogs. Like any command, it runs when the statement is given.
 */
private final case class ToParquetCommand(table: String, override val output: Seq[Attribute])
    extends LeafRunnableCommand {
  override def run(spark: SparkSession): Seq[Row] = {
    val snapshotId = IcebergSupport.find().orElseThrow().toParquet(spark, table)
    spark.catalog.refreshTable(table)
    Seq(Row(snapshotId))
  }
}

private object ToParquetCommand {
  private val Name = "vortex_to_parquet"

  def addTo(extensions: SparkSessionExtensions): Unit = if (IcebergSupport.find().isPresent) {
    val about = new ExpressionInfo(classOf[ToParquetCommand].getName, Name)
    extensions.injectTableFunction((FunctionIdentifier(Name), about, of))
  }

  private def of(arguments: Seq[Expression]): ToParquetCommand = arguments match {
    case Seq(name)
        if name.foldable && name.dataType.isInstanceOf[StringType] && name.eval() != null =>
      ToParquetCommand(name.eval().toString, Seq(AttributeReference("snapshot_id", LongType)()))
    case _ => throw new IllegalArgumentException(s"$Name takes one string: an Iceberg table's name")
  }
}
