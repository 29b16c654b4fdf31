package dev.gyre;

/** Argument checks for the public entry points. */
final class Checks {
  private Checks() {}

  @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency.
  static void argument(boolean holds, String format, Object... values) {
    if (!holds) {
      throw new IllegalArgumentException(String.format(format, values));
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
