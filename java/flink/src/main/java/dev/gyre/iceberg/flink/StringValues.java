package dev.gyre.iceberg.flink;

import dev.gyre.Vector;
import java.util.Arrays;
import org.apache.flink.core.memory.MemorySegment;
import org.apache.flink.core.memory.MemorySegmentFactory;
import org.apache.flink.table.data.binary.BinaryStringData;
import org.jspecify.annotations.Nullable;

/**
 * The strings of one vector. They are views of one copy of its bytes, which is never changed, so a
 * job may keep them as it may keep those of Iceberg's other formats.
 */
final class StringValues implements ColumnValues.Getter {
  private final Vector vector;
  private MemorySegment[] bytes = {};
  private int[] offsets = {};

  /** One string for each code that has been asked for, or null if the batch has no dictionary. */
  private BinaryStringData @Nullable [] byCode;

  private long dictionaryVersion;

  StringValues(Vector vector) {
    this.vector = vector;
  }

  void load() {
    Vector dictionary = vector.dictionary();
    if (dictionary == null) {
      byCode = null;
      copy(vector);
    } else if (byCode == null || dictionaryVersion != vector.dictionaryVersion()) {
      byCode = new BinaryStringData[dictionary.length()];
      dictionaryVersion = vector.dictionaryVersion();
      copy(dictionary);
    }
  }

  private void copy(Vector plain) {
    offsets = plain.offsets();
    int size = plain.length() == 0 ? 0 : offsets[plain.length()];
    bytes = new MemorySegment[] {MemorySegmentFactory.wrap(Arrays.copyOf(plain.bytes(), size))};
  }

  @Override
  public Object get(int row) {
    BinaryStringData[] known = byCode;
    if (known == null) {
      return at(row);
    }
    int code = vector.codes()[row];
    if (known[code] == null) {
      known[code] = at(code);
    }
    return known[code];
  }

  private BinaryStringData at(int index) {
    return BinaryStringData.fromAddress(bytes, offsets[index], offsets[index + 1] - offsets[index]);
  }
}
