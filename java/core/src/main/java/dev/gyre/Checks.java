package dev.gyre;

import java.io.InterruptedIOException;

/** Checks for the public entry points. */
final class Checks {
  private Checks() {}

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  static void argument(boolean holds, String format, Object... values) {
    if (!holds) {
      throw new IllegalArgumentException(String.format(format, values));
    }
  }

  /** Leaves the thread's flag set, for the callers above. */
  static void notInterrupted() throws InterruptedIOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("The thread was interrupted");
    }
  }

  static long positive(long value, String what) {
    argument(value > 0, "%s must be positive, not %s", what, value);
    return value;
  }

  static long notNegative(long value, String what) {
    argument(value >= 0, "%s must not be negative: %s", what, value);
    return value;
  }
}
