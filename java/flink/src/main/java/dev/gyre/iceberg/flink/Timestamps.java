package dev.gyre.iceberg.flink;

import org.apache.flink.table.data.TimestampData;

/** Flink's timestamps as counts since 1970. */
final class Timestamps {
  private static final long MICROS_PER_MILLI = 1_000;
  private static final long NANOS_PER_MILLI = 1_000_000;

  private Timestamps() {}

  static TimestampData fromMicros(long micros) {
    return from(micros, MICROS_PER_MILLI);
  }

  static TimestampData fromNanos(long nanos) {
    return from(nanos, NANOS_PER_MILLI);
  }

  /** Drops what is finer, as Iceberg's other formats do. */
  static long toMicros(TimestampData timestamp) {
    return to(timestamp, MICROS_PER_MILLI);
  }

  static long toNanos(TimestampData timestamp) {
    return to(timestamp, NANOS_PER_MILLI);
  }

  private static TimestampData from(long ticks, long perMilli) {
    int nanos = (int) (Math.floorMod(ticks, perMilli) * (NANOS_PER_MILLI / perMilli));
    return TimestampData.fromEpochMillis(Math.floorDiv(ticks, perMilli), nanos);
  }

  private static long to(TimestampData timestamp, long perMilli) {
    long millis = timestamp.getMillisecond();
    long ticks =
        millis * perMilli + timestamp.getNanoOfMillisecond() / (NANOS_PER_MILLI / perMilli);
    if (Math.floorDiv(ticks, perMilli) != millis) {
      throw new IllegalArgumentException(
          "The timestamp %s is out of range for Iceberg's %s"
              .formatted(timestamp, perMilli == NANOS_PER_MILLI ? "timestamp_ns" : "timestamp"));
    }
    return ticks;
  }
}
