package dev.gyre.iceberg.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gyre.VortexWriter;
import dev.gyre.WriteOptions;
import java.io.OutputStream;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;

/** The {@code write.vortex.*} properties of one file, and its user metadata. */
final class WriteProperties {
  private static final String PREFIX = "write.vortex.";
  private static final String COLUMN_PREFIX = PREFIX + "column.";
  private static final String SPLIT_SIZE = PREFIX + "split-size-bytes";

  private final WriteOptions.Builder options = WriteOptions.builder();
  private final Map<String, String> given = new TreeMap<>();
  private long splitSize = 64L << 20;

  /** Takes any table property, and refuses one of ours that is unknown or has a bad value. */
  void set(String key, String value) {
    if (key.equals(SPLIT_SIZE)) {
      splitSize = value.strip().matches("\\d{1,18}") ? Long.parseLong(value.strip()) : 0;
      if (splitSize == 0) {
        throw new IllegalArgumentException(
            "Invalid value '%s' for '%s': use a number of bytes above 0".formatted(value, key));
      }
    } else if (key.startsWith(PREFIX)) {
      try {
        WriteOptions.builder().set(PREFIX, key, value); // Only checks it.
      } catch (IllegalArgumentException e) {
        boolean known = WriteOptions.Builder.isKey(key.substring(PREFIX.length()));
        throw known ? e : new IllegalArgumentException(e.getMessage() + ", split-size-bytes", e);
      }
      given.put(key, value);
    }
  }

  void meta(String key, String value) {
    options.metadata(key, value.getBytes(UTF_8));
  }

  long splitSize() {
    return splitSize;
  }

  /** Starts a file of this schema, which it stores for its field ids. */
  VortexWriter createWriter(OutputStream stream, Schema schema) {
    given.forEach(
        (key, value) -> {
          if (appliesTo(schema, key)) {
            options.set(PREFIX, key, value);
          }
        });
    meta(FileColumns.SCHEMA_KEY, SchemaParser.toJson(schema));
    try {
      return VortexWriter.create(stream, VortexTypes.of(schema.asStruct()), options.build());
    } catch (IllegalArgumentException e) {
      // Only the native writer knows the editions and encodings, but not their properties' names.
      throw given.isEmpty()
          ? e
          : new IllegalArgumentException(e.getMessage() + " (with " + given + ")", e);
    }
  }

  /** Delete files get the table's properties too, and a column may have been dropped. */
  private static boolean appliesTo(Schema schema, String key) {
    return !key.startsWith(COLUMN_PREFIX)
        || schema.asStruct().field(key.substring(COLUMN_PREFIX.length(), key.lastIndexOf('.')))
            != null;
  }
}
