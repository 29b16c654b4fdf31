package dev.gyre.iceberg.internal.write;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gyre.VortexWriter;
import dev.gyre.WriteOptions;
import dev.gyre.iceberg.internal.schema.FileColumns;
import dev.gyre.iceberg.internal.schema.VortexTypes;
import dev.gyre.internal.Option;
import dev.gyre.internal.Options;
import java.io.OutputStream;
import java.util.Map;
import java.util.TreeMap;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;

/** The {@code write.vortex.*} properties of one file, and its user metadata. */
final class WriteProperties {
  private static final String PREFIX = "write.vortex.";
  private static final String SPLIT_SIZE = PREFIX + Options.SPLIT_SIZE.key();

  // An engine's strings may hold any bytes, as they may in Parquet.
  private final WriteOptions.Builder options = WriteOptions.builder().binaryFallback(true);
  private final Map<String, String> given = new TreeMap<>();
  private long splitSize = 64L << 20;

  /** Takes any table property, and refuses one of ours that is unknown or has a bad value. */
  void set(String key, String value) {
    if (key.equals(SPLIT_SIZE)) {
      splitSize = Options.SPLIT_SIZE.parse(key, value);
    } else if (key.startsWith(PREFIX)) {
      try {
        WriteOptions.builder().set(PREFIX, key, value); // Only checks it.
      } catch (IllegalArgumentException e) {
        boolean known = WriteOptions.Builder.isKey(key.substring(PREFIX.length()));
        String allKnown = e.getMessage() + ", " + Options.SPLIT_SIZE.key();
        throw known ? e : new IllegalArgumentException(allKnown, e);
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
    return Option.columnOf(key.substring(PREFIX.length()))
        .map(column -> schema.asStruct().field(column) != null)
        .orElse(true);
  }
}
