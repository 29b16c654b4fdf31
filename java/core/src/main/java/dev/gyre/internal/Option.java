package dev.gyre.internal;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A setting that users give as text, with its type. {@link Options} has them all. */
public final class Option<T> {
  private static final String COLUMN = "column.";
  private static final Pattern COUNT = Pattern.compile("\\+?\\d{1,19}");
  private static final Pattern SIZE = Pattern.compile("\\+?(\\d{1,19}) ?(?:([kmgt])(?:i?b)?|b)?");

  private final String key;
  private final String choices;
  private final Function<String, Optional<T>> parser;

  private Option(String key, String choices, Function<String, Optional<T>> parser) {
    this.key = key;
    this.choices = choices;
    this.parser = parser;
  }

  static Option<Boolean> flag(String key) {
    return oneOf(key, List.of("true", "false"), List.of(true, false));
  }

  static <T> Option<T> oneOf(String key, List<String> words, List<T> values) {
    return new Option<>(
        key,
        String.join(" or ", words),
        text -> Optional.of(words.indexOf(lowerCase(text))).filter(i -> i >= 0).map(values::get));
  }

  static Option<Integer> count(String key, int least) {
    return new Option<>(
        key,
        "a whole number from " + least + " to " + Integer.MAX_VALUE,
        text ->
            Optional.of(text)
                .filter(COUNT.asMatchPredicate())
                .map(BigInteger::new)
                .filter(count -> count.bitLength() < Integer.SIZE && count.intValue() >= least)
                .map(BigInteger::intValue));
  }

  /** Units are powers of 1,024, as in Spark's settings. */
  static Option<Long> size(String key) {
    return new Option<>(
        key,
        "a number of bytes above 0, or a size such as 512k, 64m or 1g",
        text ->
            Optional.of(SIZE.matcher(lowerCase(text)))
                .filter(Matcher::matches)
                .map(size -> new BigInteger(size.group(1)).shiftLeft(10 * power(size)))
                .filter(bytes -> bytes.signum() > 0 && bytes.bitLength() < Long.SIZE)
                .map(BigInteger::longValue));
  }

  private static int power(Matcher size) {
    return size.group(2) == null ? 0 : 1 + "kmgt".indexOf(size.group(2));
  }

  static Option<List<String>> names(String key) {
    return new Option<>(
        key,
        "names separated by commas",
        text ->
            Optional.of(Arrays.stream(text.split(",", -1)).map(String::strip).toList())
                .filter(names -> !names.contains("")));
  }

  /** Returns the column in a key such as {@code column.NAME.compact}, if it is of that form. */
  public static Optional<String> columnOf(String key) {
    int lastDot = key.lastIndexOf('.');
    return lowerCase(key).startsWith(COLUMN) && lastDot >= COLUMN.length()
        ? Optional.of(key.substring(COLUMN.length(), lastDot))
        : Optional.empty();
  }

  /** Returns the key, without an engine's prefix, and with {@code <name>} for a column. */
  public String key() {
    return key;
  }

  /** Whether a key without its prefix names this option, in any letter case and for any column. */
  public boolean isNamedBy(String given) {
    return key.equalsIgnoreCase(
        columnOf(given).isPresent()
            ? COLUMN + "<name>" + given.substring(given.lastIndexOf('.'))
            : given);
  }

  /**
   * Returns the value that a text stands for.
   *
   * @param givenKey the key as the user wrote it, for the message
   * @throws IllegalArgumentException naming that key and the choices
   */
  public T parse(String givenKey, String text) {
    return parser
        .apply(text.strip())
        .orElseThrow(
            () ->
                new IllegalArgumentException(
                    "Invalid value '%s' for '%s': use %s".formatted(text, givenKey, choices)));
  }

  /** Returns the value of the system property with this key, if it is set. */
  public Optional<T> fromSystem() {
    return Optional.ofNullable(System.getProperty(key)).map(text -> parse(key, text));
  }

  private static String lowerCase(String text) {
    return text.toLowerCase(Locale.ROOT);
  }
}
