package dev.gyre;

/** The system properties that hold numbers, for programs that cannot call {@link Gyre}. */
final class Settings {
  private Settings() {}

  /** The last word of the property is its unit. */
  static long number(String property, long least, long otherwise) {
    String text = System.getProperty(property);
    if (text == null) {
      return otherwise;
    }
    Checks.argument(
        text.matches("\\d{1,18}") && Long.parseLong(text) >= least,
        "Invalid value '%s' for %s: use a number of %s, at least %s",
        text,
        property,
        property.replaceAll(".*\\W", ""),
        least);
    return Long.parseLong(text);
  }
}
