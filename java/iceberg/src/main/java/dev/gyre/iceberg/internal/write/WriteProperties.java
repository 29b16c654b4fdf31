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
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.types.Types;

/** The table properties that apply to one file, and its user metadata. */
final class WriteProperties {
  private static final String PREFIX = "write.vortex.";
  private static final String SPLIT_SIZE = PREFIX + Options.SPLIT_SIZE.key();

  private static final String PARQUET_BLOOM_FILTER =
      TableProperties.PARQUET_BLOOM_FILTER_COLUMN_ENABLED_PREFIX;

  // An engine's strings may hold any bytes, as they may in Parquet.
  private final WriteOptions.Builder options =
      WriteOptions.builder().binaryFallback(true).shredVariants(true);
  private final Map<String, String> given = new TreeMap<>();
  private final Set<String> parquetBloomFilters = new TreeSet<>();
  private long splitSize = 64L << 20;

  /** Takes any table property, and refuses one of ours that is unknown or has a bad value. */
  void set(String key, String value) {
    if (key.equals(SPLIT_SIZE)) {
      splitSize = Options.SPLIT_SIZE.parse(key, value);
    } else if (key.startsWith(PARQUET_BLOOM_FILTER) && Boolean.parseBoolean(value)) {
      parquetBloomFilters.add(key.substring(PARQUET_BLOOM_FILTER.length()));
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
    parquetBloomFilters.stream()
        .filter(column -> canFilter(schema, column))
        .forEach(column -> options.columnBloomFilter(column, true));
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
    String name = key.substring(PREFIX.length());
    boolean mayBeNested = Options.COLUMN_BLOOM_FILTER.isNamedBy(name);
    return Option.columnOf(name)
        .map(
            column ->
                (mayBeNested ? schema.findField(column) : schema.asStruct().field(column)) != null)
        .orElse(true);
  }

  /** Parquet's property may also name what no filter can test, such as the elements of a list. */
  private static boolean canFilter(Schema schema, String column) {
    Types.NestedField field = schema.findField(column);
    return field != null
        && VortexTypes.isStored(field)
        && VortexTypes.leafPaths(schema.asStruct()).containsKey(field.fieldId());
  }
}
