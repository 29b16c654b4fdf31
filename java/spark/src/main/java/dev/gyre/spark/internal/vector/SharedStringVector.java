package dev.gyre.spark.internal.vector;

import dev.gyre.Vector;
import java.util.Arrays;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * Stands in for a column of strings while it has a small dictionary, and gives all rows of an entry
 * one object. As a mere branch in the parent, this would stop the JIT from dropping the objects of
 * plain strings, in every query.
 */
final class SharedStringVector extends VortexColumnVector {
  /** More objects would miss the cache, and cost more than a new one for each row. */
  private static final int MOST_ENTRIES = 1024;

  private long version = -1;
  private UTF8String[] strings = {};

  SharedStringVector(DataType type) {
    super(type);
  }

  /** Takes the batch's dictionary, if it has one that is small enough to pay. */
  boolean adopt(Vector source) {
    Vector dictionary = source.dictionary();
    if (dictionary == null || dictionary.length() > MOST_ENTRIES) {
      return false;
    }
    if (version != source.dictionaryVersion()) {
      if (source.length() < dictionary.length()) {
        return false;
      }
      version = source.dictionaryVersion();
      strings = new UTF8String[dictionary.length()];
      Arrays.setAll(strings, entry -> UTF8String.fromBytes(dictionary.getBytes(entry)));
    }
    return true;
  }

  SharedStringVector withRowsOf(VortexColumnVector column) {
    length = column.length;
    validity = column.validity;
    codes = column.codes;
    offsets = column.offsets;
    bytes = column.bytes;
    return this;
  }

  @Override
  public @Nullable UTF8String getUTF8String(int row) {
    return isNullAt(row) ? null : strings[entry(row)];
  }
}
