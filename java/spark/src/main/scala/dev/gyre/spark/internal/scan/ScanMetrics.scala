package dev.gyre.spark.internal.scan

import scala.util.Try

import dev.gyre.spark.internal.shim.SparkInternals
import dev.gyre.{Scan, ScanCounters}
import org.apache.spark.sql.connector.metric.{CustomSumMetric, CustomTaskMetric}

/** What the native scans of one task have done. They run one after another. */
private[gyre] final class ScanMetrics {
  private var finished = ScanMetrics.Zero
  private var running: Option[Scan] = None

  def started(scan: Scan): Unit = synchronized { running = Some(scan) }

  /** Takes the last counts of the running scan, before it is closed, and returns them. */
  def stopped(): ScanCounters = synchronized {
    val last = current
    finished = ScanMetrics.add(finished, last)
    running = None
    last
  }

  // A scan that has failed has no counts, and its own error is the one to report.
  private def current =
    running.flatMap(scan => Try(scan.counters()).toOption).getOrElse(ScanMetrics.Zero)

  def values: Array[CustomTaskMetric] = {
    val total = synchronized(ScanMetrics.add(finished, current))
    ScanMetrics.All.map { metric =>
      new CustomTaskMetric {
        override def name(): String = metric.name()
        override def value(): Long = metric.of(total)
      }
    }
  }
}

private[internal] object ScanMetrics {
  private val Zero = new ScanCounters(0, 0, 0, 0, 0)

  val All: Array[ScanMetric] =
    Array(new BytesRead, new Requests, new ZonesPruned, new RowsDecoded, new PeakNativeMemory)

  private def add(a: ScanCounters, b: ScanCounters) = new ScanCounters(
    a.requests + b.requests,
    a.bytesRead + b.bytesRead,
    a.zonesPruned + b.zonesPruned,
    a.rowsDecoded + b.rowsDecoded,
    a.peakNativeBytes.max(b.peakNativeBytes)
  )
}

/** A figure in the SQL UI. Spark makes each anew from its class name. */
private[internal] sealed abstract class ScanMetric(
    key: String,
    label: String,
    val of: ScanCounters => Long
) extends CustomSumMetric {
  override def name(): String = key
  override def description(): String = label
}

private[internal] final class BytesRead extends ScanMetric("bytesRead", "bytes read", _.bytesRead) {
  override def aggregateTaskMetrics(tasks: Array[Long]): String = SparkInternals.sizeText(tasks.sum)
}

private[internal] final class Requests extends ScanMetric("requests", "read requests", _.requests)

private[internal] final class ZonesPruned
    extends ScanMetric("zonesPruned", "zones pruned", _.zonesPruned)

private[internal] final class RowsDecoded
    extends ScanMetric("rowsDecoded", "rows not pruned", _.rowsDecoded)

private[internal] final class PeakNativeMemory
    extends ScanMetric("peakNativeMemory", "peak native memory of a task", _.peakNativeBytes) {
  override def aggregateTaskMetrics(tasks: Array[Long]): String =
    SparkInternals.sizeText(tasks.foldLeft(0L)(_ max _))
}
