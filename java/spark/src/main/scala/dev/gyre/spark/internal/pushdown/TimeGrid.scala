package dev.gyre.spark.internal.pushdown

import java.time.{Instant, ZoneId, ZoneOffset}
import java.util.Locale
import java.util.concurrent.TimeUnit.SECONDS

import dev.gyre.spark.internal.shim.Converters._
import org.apache.spark.sql.catalyst.expressions._
import org.apache.spark.sql.types.{DateType, StringType, TimestampNTZType, TimestampType}

/**
 * Steps of time within which a function of a timestamp, such as its local date, cannot change. The
 * scan groups by the step, and Spark applies the function to each group, so no rule of any time
 * zone is written twice.
 *
 * @param sinceMicros
 *   the steps hold from then on. Before it the zone's clocks changed between them
 * @param isDaily
 *   whether the function also repeats every 24 hours
 */
private[internal] final case class TimeGrid(
    stepMicros: Long,
    sinceMicros: Option[Long],
    isDaily: Boolean = false
)

private[internal] object TimeGrid {
  private val (day, hour, quarterHour, minute) = (86400, 3600, 900, 60)
  private val DayUnits =
    Set("year", "yyyy", "yy", "quarter", "month", "mon", "mm", "week", "day", "dd")

  /** A grid that starts later than this would leave too many tables' rows ungrouped. */
  private val LatestStart = Instant.parse("2012-01-01T00:00:00Z").getEpochSecond

  /** Matches a function of a timestamp, and gives that timestamp with the coarsest grid for it. */
  def unapply(function: Expression): Option[(Expression, TimeGrid)] = {
    val found = Some(function).collect {
      case cast: Cast if cast.dataType == DateType => (cast, cast.child, day)
      case part: Hour => (part, part.child, hour)
      case part: Minute => (part, part.child, minute)
      case truncation @ TruncTimestamp(TruncationUnit(seconds), timestamp, _) =>
        (truncation, timestamp, seconds)
    }
    for {
      (local, timestamp, seconds) <- found
      zone <- Some(timestamp.dataType).collect {
        case TimestampType => local.zoneId
        case TimestampNTZType => ZoneOffset.UTC
      }
      steps = Seq(day, hour, quarterHour, minute).filter(_ <= seconds)
      grid <- steps.flatMap(in(zone, _)).headOption
      isOfClock = function.isInstanceOf[Hour] || function.isInstanceOf[Minute]
    } yield (timestamp, grid.copy(isDaily = isOfClock && zone.getRules.isFixedOffset))
  }

  private def in(zone: ZoneId, step: Int): Option[TimeGrid] = {
    val rules = zone.getRules
    def fit(offsets: ZoneOffset*) = offsets.forall(_.getTotalSeconds % step == 0)
    val past = rules.getTransitions.asScala
    val staysOnGrid = fit(past.lastOption.fold(rules.getOffset(Instant.EPOCH))(_.getOffsetAfter)) &&
      rules.getTransitionRules.asScala.forall { rule =>
        fit(rule.getStandardOffset, rule.getOffsetBefore, rule.getOffsetAfter) &&
        rule.getLocalTime.toSecondOfDay % step == 0
      }
    val since = past
      .filterNot(change =>
        fit(change.getOffsetBefore, change.getOffsetAfter) && change.toEpochSecond % step == 0
      )
      .lastOption
      .map(change => (Math.floorDiv(change.toEpochSecond, step.toLong) + 1) * step)
    Some(TimeGrid(SECONDS.toMicros(step.toLong), since.map(SECONDS.toMicros)))
      .filter(_ => staysOnGrid && since.forall(_ <= LatestStart))
  }

  /** The seconds within which a unit of `date_trunc` gives one value. */
  private object TruncationUnit {
    def unapply(format: Expression): Option[Int] = format match {
      case Literal(text, _: StringType) if text != null =>
        Some(text.toString.toLowerCase(Locale.ROOT)).collect {
          case "minute" => minute
          case "hour" => hour
          case unit if DayUnits(unit) => day
        }
      case _ => None
    }
  }
}
