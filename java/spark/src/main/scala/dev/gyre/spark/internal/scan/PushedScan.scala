package dev.gyre.spark.internal.scan

import dev.gyre.spark.internal.pushdown.{Conditions, RuntimeCondition}
import org.apache.commons.lang3.StringUtils
import org.apache.spark.sql.catalyst.expressions.{AttributeReference, ExprId, Expression}
import org.apache.spark.sql.connector.expressions.NamedReference
import org.apache.spark.sql.connector.expressions.filter.Predicate
import org.apache.spark.sql.connector.metric.{CustomMetric, CustomTaskMetric}
import org.apache.spark.sql.connector.read._
import org.apache.spark.sql.internal.SQLConf
import org.apache.spark.sql.internal.connector.SupportsMetadata
import org.apache.spark.sql.types.StructType

/** The scan that runs: some listed files, and all that the plan has pushed into reading them. */
private[internal] final case class PushedScan(
    files: PlannedFiles,
    request: ScanRequest,
    awaited: Seq[RuntimeCondition] = Nil
) extends SupportsRuntimeV2Filtering
    with SupportsMetadata {

  override def readSchema(): StructType = request.delivery.totals.fold(request.columns)(_.schema)

  override def columnarSupportMode(): Scan.ColumnarSupportMode = Scan.ColumnarSupportMode.SUPPORTED

  override def supportedCustomMetrics(): Array[CustomMetric] =
    files.listingMetrics ++ ScanMetrics.All

  override def reportDriverMetrics(): Array[CustomTaskMetric] = files.listingMetricValues

  /** Only the optimiser asks for these, and it is done before this scan is made. */
  override def filterAttributes(): Array[NamedReference] = Array.empty

  // Several plan nodes can share this scan, each with its own runtime filters. Spark asks for a
  // batch right after it hands them over, so they go to that batch and no other.
  private val offered = ThreadLocal.withInitial[Seq[Predicate]](() => Nil)

  override def filter(predicates: Array[Predicate]): Unit = offered.set(predicates.toSeq)

  override def toBatch: Batch =
    try PushedScan.PushedBatch(this, offered.get)
    finally offered.remove()

  private lazy val readerFactory = files.readerFactory(request)

  override def getMetaData(): Map[String, String] = files.details ++ Map(
    "Reader" -> "Gyre",
    "PushedFilters" -> PushedScan.listed(request.conditions.exact),
    "PruningFilters" -> PushedScan.listed(request.conditions.hints),
    "ReadSchema" -> request.columns.catalogString
  ) ++
    Some(request.evaluated.map(_.text))
      .filter(_.nonEmpty)
      .map("EvaluatedFilters" -> PushedScan.listed(_)) ++
    Some(request.sharedKeys).filter(_.nonEmpty).map("SharedKeys" -> PushedScan.listed(_)) ++
    delivered ++
    Some(awaited.map(_.expression))
      .filter(_.nonEmpty)
      .map("RuntimeConditions" -> PushedScan.listed(_))

  private def delivered: Seq[(String, String)] = request.delivery match {
    case AllRows => Nil
    case FirstRows(count) => Seq("PushedLimit" -> count.toString)
    case top: TopN => Seq("PushedTopN" -> top.toString)
    case nearest: NearestRows => Seq("PushedNearest" -> nearest.toString)
    case TotalsOfRows(totals) =>
      Seq(
        "PushedAggregation" -> PushedScan.listed(totals.measures.map(_.text)),
        "PushedGroupBy" -> PushedScan.listed(totals.keys.map(_.text))
      )
  }

  override def description(): String = getMetaData().toSeq.sorted
    .map { case (key, value) =>
      s"$key: ${StringUtils.abbreviate(value, SQLConf.get.maxMetadataStringLength)}"
    }
    .mkString("VortexScan ", ", ", "")

  /** All that decides the rows. Spark compares the runtime filters' subqueries itself. */
  private lazy val identity = {
    def canonical(conditions: Seq[Expression]) =
      conditions.map(PushedScan.canonical(_, files.readSchema()))
    (
      files,
      request.copy(conditions = Conditions()),
      canonical(request.conditions.exact).toSet,
      canonical(request.conditions.hints).toSet,
      canonical(awaited.map(_.expression))
    )
  }

  override def equals(other: Any): Boolean = other match {
    case that: PushedScan => identity == that.identity
    case _ => false
  }

  override def hashCode(): Int = identity.hashCode
}

private[internal] object PushedScan {
  def listed(items: Iterable[Any]): String = items.mkString("[", ", ", "]")

  /** A condition on these columns, without the ids that tell two mentions of a table apart. */
  def canonical(condition: Expression, columns: StructType): Expression = condition.transform {
    case column: AttributeReference =>
      column.withExprId(ExprId(columns.names.indexOf(column.name).toLong))
  }.canonicalized

  /** Spark reuses an exchange when the batches below it are equal. */
  private final case class PushedBatch(scan: PushedScan, predicates: Seq[Predicate]) extends Batch {
    override def planInputPartitions(): Array[InputPartition] = {
      val arrived = RuntimeCondition.arrivals(predicates)
      scan.files.partitions(scan.awaited.distinct.flatMap(_.resolve(arrived)))
    }

    override def createReaderFactory(): PartitionReaderFactory = scan.readerFactory
  }
}
