package dev.gyre.spark.internal

import dev.gyre.WriteOptions
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap

/** The options of one read or write, over the session's `spark.sql.vortex.*` defaults. */
private[internal] final class VortexOptions private (all: CaseInsensitiveMap[String])
    extends Serializable {

  def mergeSchema: Boolean = flag("mergeSchema")

  def nanosAsLong: Boolean = flag("nanosAsLong")

  def batchRows: Option[Int] = count("batch-rows", Int.MaxValue.toLong).map(_.toInt)

  def memoryBudget: Option[Long] = count("memory-budget-bytes", Long.MaxValue)

  def fileSource: FileSourceOptions = new FileSourceOptions(all)

  def write: WriteOptions.Builder =
    all.originalMap.foldLeft(WriteOptions.builder()) { case (builder, (key, value)) =>
      if (WriteOptions.Builder.isKey(key)) builder.set("", key, value) else builder
    }

  private def flag(key: String): Boolean = parse(key, "true or false")(_.toBoolean).contains(true)

  private def count(key: String, max: Long): Option[Long] =
    parse(key, s"a whole number from 1 to $max") { text =>
      require(1 <= text.toLong && text.toLong <= max)
      text.toLong
    }

  private def parse[T](key: String, choices: String)(convert: String => T): Option[T] =
    all.get(key).map { text =>
      try convert(text.trim)
      catch {
        case _: IllegalArgumentException =>
          throw new IllegalArgumentException(s"Invalid value '$text' for '$key': use $choices")
      }
    }
}

private[internal] object VortexOptions {
  private val SessionPrefix = "spark.sql.vortex."

  def apply(spark: SparkSession, options: Map[String, String]): VortexOptions = {
    val defaults = spark.sessionState.conf.getAllConfs.collect {
      case (key, value) if key.startsWith(SessionPrefix) => key.stripPrefix(SessionPrefix) -> value
    }
    new VortexOptions(CaseInsensitiveMap(defaults) ++ asWritten(options))
  }

  /** The keys in the user's letter case, which matters where they name a column or a setting. */
  def asWritten(options: Map[String, String]): Map[String, String] = options match {
    case folded: CaseInsensitiveMap[String @unchecked] => folded.originalMap
    case plain => plain
  }
}
