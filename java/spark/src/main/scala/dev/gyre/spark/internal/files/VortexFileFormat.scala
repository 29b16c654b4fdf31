package dev.gyre.spark.internal.files

import java.io.Closeable

import scala.util.Try

import dev.gyre.spark.internal.pushdown.{Conditions, SourceFilters}
import dev.gyre.spark.internal.scan.{FileReader, ScanMetrics}
import dev.gyre.spark.internal.settings.VortexOptions
import dev.gyre.spark.internal.shim.Converters._
import dev.gyre.spark.internal.types.SparkTypes
import dev.gyre.spark.internal.write.VortexWriterFactory
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.{FileStatus, Path}
import org.apache.hadoop.mapreduce.Job
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection
import org.apache.spark.sql.connector.read.PartitionReader
import org.apache.spark.sql.execution.datasources.{FileFormat, OutputWriterFactory, PartitionedFile}
import org.apache.spark.sql.sources.{DataSourceRegister, Filter}
import org.apache.spark.sql.types.{DataType, StructField, StructType}
import org.apache.spark.sql.vectorized.ColumnarBatch

/** The V1 face of the source: schemas, writes, and the reads that are not planned through V2. */
final class VortexFileFormat extends FileFormat with DataSourceRegister with Serializable {
  override def shortName(): String = VortexFileFormat.ShortName

  override def toString: String = VortexFileFormat.Name

  override def equals(other: Any): Boolean = other.isInstanceOf[VortexFileFormat]

  override def hashCode(): Int = VortexFileFormat.Name.hashCode

  override def supportDataType(dataType: DataType): Boolean =
    Try(SparkTypes.toVortex(dataType, true)).isSuccess

  override def supportBatch(spark: SparkSession, dataSchema: StructType): Boolean = true

  override def isSplitable(spark: SparkSession, options: Map[String, String], path: Path): Boolean =
    true

  override def metadataSchemaFields: Seq[StructField] = FileMetadata.Fields

  override def inferSchema(
      spark: SparkSession,
      options: Map[String, String],
      files: Seq[FileStatus]
  ): Option[StructType] = SchemaInference.infer(spark, options, files)

  override def prepareWrite(
      spark: SparkSession,
      job: Job,
      options: Map[String, String],
      dataSchema: StructType
  ): OutputWriterFactory = VortexWriterFactory(VortexOptions(spark, options), dataSchema)

  override def buildReaderWithPartitionValues(
      spark: SparkSession,
      dataSchema: StructType,
      partitionSchema: StructType,
      requiredSchema: StructType,
      filters: Seq[Filter],
      options: Map[String, String],
      hadoopConf: Configuration
  ): PartitionedFile => Iterator[InternalRow] = {
    // Spark has put the options into `hadoopConf` in lower case, where Hadoop may not find them.
    val conf = spark.sessionState.newHadoopConfWithOptions(VortexOptions.asWritten(options))
    val context = ReadContext(spark, options, conf, dataSchema, partitionSchema)
    // Spark applies V1's filters again.
    val conditions = Conditions(hints = filters.flatMap(SourceFilters.toCatalyst(_, dataSchema)))
      .translate(context.table.all)
    val inBatches = options.get(FileFormat.OPTION_RETURNING_BATCH).contains("true")
    val generated = Set(FileMetadata.RowIndexColumn) -- dataSchema.names
    file => {
      val reader = context.read(file, context.open(file), new ScanMetrics) { split =>
        val columns = (requiredSchema ++ partitionSchema).map { field =>
          if (generated(field.name)) OutputColumn.rowIndex(field.name) else split.column(field)
        }
        new FileReader(split.select(columns, conditions))
      }
      if (inBatches) {
        // V1 passes batches through an iterator of rows.
        new ClosingIterator(reader, Iterator.single).asInstanceOf[Iterator[InternalRow]]
      } else {
        val toUnsafe = UnsafeProjection.create(StructType(requiredSchema ++ partitionSchema))
        new ClosingIterator[InternalRow](reader, _.rowIterator().asScala.map(toUnsafe))
      }
    }
  }
}

private[internal] object VortexFileFormat {
  // A constant, so that the source can give its name without loading this object: Spark asks it in
  // every look-up of a format, and an object from another Scala would not load.
  final val ShortName = "vortex"
  val Name = "Vortex"
}

/** Spark closes a file's iterator when it moves to the next file and when the task ends. */
private final class ClosingIterator[T](
    reader: PartitionReader[ColumnarBatch],
    items: ColumnarBatch => Iterator[T]
) extends Iterator[T]
    with Closeable {
  private val all =
    Iterator.continually(reader).takeWhile(_.next()).flatMap(each => items(each.get()))

  override def hasNext: Boolean = all.hasNext

  override def next(): T = all.next()

  override def close(): Unit = reader.close()
}
