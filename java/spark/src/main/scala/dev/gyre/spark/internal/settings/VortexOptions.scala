package dev.gyre.spark.internal.settings

import dev.gyre.WriteOptions
import dev.gyre.internal.{Options, Option => TextOption}
import org.apache.spark.sql.SparkSession
import org.apache.spark.sql.catalyst.FileSourceOptions
import org.apache.spark.sql.catalyst.util.CaseInsensitiveMap
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.types.{DataType, StructType}

/** The options of one read or write, over the session's `spark.sql.vortex.*` defaults. */
private[gyre] final class VortexOptions private (
    defaults: Map[String, String],
    own: Map[String, String]
) extends Serializable {
  private val all = CaseInsensitiveMap(defaults) ++ own

  def mergeSchema: Boolean = get(Options.MERGE_SCHEMA).exists(_.booleanValue)

  def nanosAsLong: Boolean = get(Options.NANOS_AS_LONG).exists(_.booleanValue)

  def batchRows: Option[Int] = get(Options.BATCH_ROWS).map(_.intValue)

  def memoryBudget: Option[Long] = get(Options.MEMORY_BUDGET).map(_.longValue)

  def fileSource: FileSourceOptions = new FileSourceOptions(all)

  /** A session's default for a column is for those writes that have it. */
  def write(schema: StructType): WriteOptions.Builder = {
    val applicable = defaults.filter { case (key, _) =>
      def has(column: String) = schema.names.contains(column) ||
        Options.COLUMN_BLOOM_FILTER.isNamedBy(key) && hasPath(schema, column.split('.').toList)
      !TextOption.columnOf(key).filter(!has(_)).isPresent
    }
    // Spark's strings may hold any bytes, as they may in Parquet.
    val start = WriteOptions.builder().binaryFallback(true).shredVariants(true)
    (CaseInsensitiveMap(applicable) ++ own).originalMap.foldLeft(start) {
      case (builder, (key, value)) =>
        if (WriteOptions.Builder.isKey(key)) builder.set("", key, value) else builder
    }
  }

  private def hasPath(dataType: DataType, path: List[String]): Boolean = (dataType, path) match {
    case (struct: StructType, name :: rest) =>
      struct.exists(field => field.name == name && hasPath(field.dataType, rest))
    case _ => path.isEmpty
  }

  private def get[T](option: TextOption[T]): Option[T] =
    all.get(option.key).map(option.parse(option.key, _))
}

private[gyre] object VortexOptions {
  private val SessionPrefix = "spark.sql.vortex."

  /** Whether the rules that make queries faster are switched on. Every query asks. */
  def isPlanning(conf: SQLConf): Boolean = isOn(Options.PLANNING, conf)

  def pushesAggregates(conf: SQLConf): Boolean = isOn(Options.AGGREGATES, conf)

  /** With fewer rows than this, a scan saves less by shared keys than it takes to start a job. */
  def sharedKeysMinRows(conf: SQLConf): Int =
    inSession(Options.SHARED_KEYS_MIN_ROWS, conf, "100000").intValue

  private def isOn(switch: TextOption[java.lang.Boolean], conf: SQLConf) =
    inSession(switch, conf, "true").booleanValue

  private def inSession[T](option: TextOption[T], conf: SQLConf, default: String): T = {
    val key = SessionPrefix + option.key
    option.parse(key, conf.getConfString(key, default))
  }

  def apply(spark: SparkSession, options: Map[String, String]): VortexOptions = {
    val defaults = spark.sessionState.conf.getAllConfs.collect {
      case (key, value) if key.startsWith(SessionPrefix) => key.stripPrefix(SessionPrefix) -> value
    }
    new VortexOptions(defaults, asWritten(options))
  }

  /** The keys in the user's letter case, which matters where they name a column or a setting. */
  def asWritten(options: Map[String, String]): Map[String, String] = options match {
    case folded: CaseInsensitiveMap[String @unchecked] => folded.originalMap
    case plain => plain
  }
}
