package dev.gyre;

import java.time.Instant;
import java.time.temporal.ChronoField;
import java.time.temporal.ChronoUnit;

/** Exact conversions between {@code java.time} and counts of a unit. */
final class Temporals {
  private static final long NANOS_PER_SECOND = 1_000_000_000L;

  private Temporals() {}

  static TimeUnit coarsestExactUnit(Instant instant) {
    int nanos = instant.get(ChronoField.NANO_OF_SECOND);
    if (nanos == 0) {
      return TimeUnit.SECONDS;
    }
    if (nanos % 1_000_000 == 0) {
      return TimeUnit.MILLISECONDS;
    }
    return nanos % 1_000 == 0 ? TimeUnit.MICROSECONDS : TimeUnit.NANOSECONDS;
  }

  /** Counts seconds or a finer unit, and refuses to round. */
  static long count(Instant instant, TimeUnit unit) {
    long seconds = instant.getEpochSecond();
    long nanos = instant.getNano();
    if (nanos % unit.nanos() != 0) {
      throw new IllegalArgumentException(
          "it is finer than "
              + unit
              + "; cut it with truncatedTo(ChronoUnit."
              + chronoUnit(unit).name()
              + "), or use a finer unit");
    }
    if (seconds < 0 && nanos > 0) {
      // Keeps the product in range for the earliest instants that the unit can hold.
      seconds++;
      nanos -= NANOS_PER_SECOND;
    }
    try {
      long whole = Math.multiplyExact(seconds, NANOS_PER_SECOND / unit.nanos());
      return Math.addExact(whole, nanos / unit.nanos());
    } catch (ArithmeticException e) {
      throw new IllegalArgumentException(instant + " does not fit in 64 bits of " + unit, e);
    }
  }

  private static ChronoUnit chronoUnit(TimeUnit unit) {
    return java.util.concurrent.TimeUnit.valueOf(unit.name()).toChronoUnit();
  }

  static Instant instant(long count, TimeUnit unit) {
    long perSecond = NANOS_PER_SECOND / unit.nanos();
    return Instant.ofEpochSecond(
        Math.floorDiv(count, perSecond), Math.floorMod(count, perSecond) * unit.nanos());
  }
}
