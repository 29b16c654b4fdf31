package dev.gyre.spark.internal.write

import java.io.OutputStream

import scala.util.control.NonFatal

import dev.gyre.spark.internal.settings.{ExecutorSetup, VortexOptions}
import dev.gyre.spark.internal.types.{FileSchemas, SparkTypes}
import dev.gyre.{VortexWriter, WriteOptions}
import org.apache.hadoop.conf.Configuration
import org.apache.hadoop.fs.Path
import org.apache.hadoop.mapreduce.TaskAttemptContext
import org.apache.spark.TaskContext
import org.apache.spark.sql.catalyst.InternalRow
import org.apache.spark.sql.execution.datasources.{OutputWriter, OutputWriterFactory}
import org.apache.spark.sql.types.StructType

/** Starts the files of one write. Spark's commit protocol decides which of them become visible. */
private[internal] final class VortexWriterFactory(
    options: VortexOptions,
    metadata: Map[String, Array[Byte]]
) extends OutputWriterFactory {
  override def getFileExtension(context: TaskAttemptContext): String = ".vortex"

  override def newInstance(
      path: String,
      schema: StructType,
      context: TaskAttemptContext
  ): OutputWriter =
    new VortexOutputWriter(path, schema, writeOptions(schema), context.getConfiguration)

  private def writeOptions(schema: StructType): WriteOptions =
    metadata
      .foldLeft(options.write(schema)) { case (builder, (key, value)) =>
        builder.metadata(key, value)
      }
      .build()
}

private[internal] object VortexWriterFactory {

  /** Fails on the driver, before any task runs, if the options do not suit the schema. */
  def apply(options: VortexOptions, schema: StructType): VortexWriterFactory = {
    val factory = new VortexWriterFactory(options, FileSchemas.metadataFor(schema))
    VortexWriter
      .create(
        OutputStream.nullOutputStream,
        SparkTypes.toVortex(schema),
        factory.writeOptions(schema)
      )
      .close()
    factory
  }
}

private final class VortexOutputWriter(
    val path: String,
    schema: StructType,
    options: WriteOptions,
    conf: Configuration
) extends OutputWriter {
  ExecutorSetup.apply()

  private val target = new Path(path)
  private val fileSystem = target.getFileSystem(conf)
  private val task = Option(TaskContext.get())
  private val stream = fileSystem.create(target, false)
  private var writer: Option[VortexWriter] = None
  private val rows = discardingOnFailure {
    writer = Some(VortexWriter.create(stream, SparkTypes.toVortex(schema), options))
    new RowWriter(schema, writer.get)
  }

  override def write(row: InternalRow): Unit =
    try rows.write(row)
    catch { case failure: Throwable => throw discard(failure) }

  /** Spark closes the writers of a failed task too. Finishing their files would only delay it. */
  override def close(): Unit = writer.foreach { open =>
    if (task.exists(_.isFailed())) discard()
    else
      discardingOnFailure {
        open.finish()
        stream.close()
        writer = None
      }
  }

  private def discardingOnFailure[T](action: => T): T =
    try action
    catch { case failure: Throwable => throw discard(failure) }

  private def discard(failure: Throwable): Throwable = {
    try discard()
    catch { case NonFatal(second) => if (second ne failure) failure.addSuppressed(second) }
    failure
  }

  private def discard(): Unit = {
    writer.foreach(_.abort())
    writer = None
    try stream.close()
    finally fileSystem.delete(target, false)
  }
}
