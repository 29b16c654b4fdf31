package dev.gyre.iceberg.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gyre.WriteOptions;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.iceberg.Schema;

/** The {@code write.vortex.*} properties of one file, and its user metadata. */
final class WriteProperties {
  private static final String PREFIX = "write.vortex.";
  private static final String COLUMN_PREFIX = PREFIX + "column.";
  private static final String SPLIT_SIZE = PREFIX + "split-size-bytes";

  private final WriteOptions.Builder options = WriteOptions.builder();
  private final Map<String, String> columnProperties = new LinkedHashMap<>();
  private long splitSize = 64L << 20;

  /** Takes any table property, and refuses one of ours that is unknown or has a bad value. */
  void set(String key, String value) {
    if (key.equals(SPLIT_SIZE)) {
      splitSize = value.strip().matches("\\d{1,18}") ? Long.parseLong(value.strip()) : 0;
      if (splitSize == 0) {
        throw new IllegalArgumentException(
            "Invalid value '%s' for '%s': use a number of bytes above 0".formatted(value, key));
      }
    } else if (key.startsWith(COLUMN_PREFIX)) {
      columnProperties.put(key, value);
    } else if (key.startsWith(PREFIX)) {
      options.set(PREFIX, key, value);
    }
  }

  void meta(String key, String value) {
    options.metadata(key, value.getBytes(UTF_8));
  }

  long splitSize() {
    return splitSize;
  }

  /**
   * Delete files get the table's properties too, so one for a column that they lack is no error.
   */
  WriteOptions.Builder options(Schema schema) {
    columnProperties.forEach(
        (key, value) -> {
          WriteOptions.builder().set(PREFIX, key, value); // Checks it, whether or not it applies.
          String column = key.substring(COLUMN_PREFIX.length(), key.lastIndexOf('.'));
          if (schema.asStruct().field(column) != null) {
            options.set(PREFIX, key, value);
          }
        });
    return options;
  }
}
