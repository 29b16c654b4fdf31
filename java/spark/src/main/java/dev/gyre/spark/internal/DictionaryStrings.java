package dev.gyre.spark.internal;

import dev.gyre.Vector;
import java.util.Arrays;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** One of Spark's strings for each entry of a small dictionary, for all rows to share. */
final class DictionaryStrings {
  /** More objects would miss the cache, and cost more than a new one for each row. */
  private static final int MOST_ENTRIES = 1024;

  private @Nullable Vector origin;
  private long version;
  private UTF8String[] strings = {};

  /** Returns null unless the batch has a dictionary that is small enough to pay. */
  UTF8String @Nullable [] of(Vector source) {
    Vector dictionary = source.dictionary();
    if (dictionary == null || dictionary.length() > MOST_ENTRIES) {
      return null;
    }
    // Each scan has its own vectors, which count versions from the start.
    if (origin != source || version != source.dictionaryVersion()) {
      if (source.length() < dictionary.length()) {
        return null;
      }
      origin = source;
      version = source.dictionaryVersion();
      strings = new UTF8String[dictionary.length()];
      Arrays.setAll(strings, entry -> UTF8String.fromBytes(dictionary.getBytes(entry)));
    }
    return strings;
  }
}
