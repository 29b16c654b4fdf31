package dev.gyre;

import java.io.Serializable;

/** The rows of a file from {@code start} up to, but without, {@code end}. */
public record RowRange(long start, long end) implements Serializable {
  public RowRange {
    Checks.argument(0 <= start && start <= end, "%s to %s is not a range of rows", start, end);
  }

  /** Returns the number of rows. */
  public long length() {
    return end - start;
  }
}
