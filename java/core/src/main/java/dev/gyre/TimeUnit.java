package dev.gyre;

/** What a date, time or timestamp counts, in the order in which the format numbers the units. */
public enum TimeUnit {
  NANOSECONDS(1L),
  MICROSECONDS(1_000L),
  MILLISECONDS(1_000_000L),
  SECONDS(1_000_000_000L),
  DAYS(86_400_000_000_000L);

  private final long nanos;

  TimeUnit(long nanos) {
    this.nanos = nanos;
  }

  /** Returns the length of one unit in nanoseconds. */
  public long nanos() {
    return nanos;
  }
}
