package dev.gyre.iceberg.flink;

import dev.gyre.iceberg.internal.schema.AddedFiles;
import java.util.Map;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.iceberg.SerializableTable;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.util.SerializationUtil;
import org.jspecify.annotations.Nullable;

/**
 * A graft for {@code FlinkReadConf}. {@link AddedFiles} needs the table to bind a file that has no
 * field ids, but Flink's readers are sent only the text of a name mapping. So the table travels at
 * the end of that text, and {@link TaskReaderTemplate} takes it off.
 */
@SuppressWarnings("NullAway.Init") // The target's constructor sets the field.
final class ReadConfTemplate {
  Table new$table;

  void after$init(Table table, Map<String, String> options, ReadableConfig config) {
    new$table = table;
  }

  native @Nullable String stock$nameMapping();

  public @Nullable String nameMapping() {
    return withTable(new$table, stock$nameMapping());
  }

  /** A table that has no mapping of its own has had no files added. */
  public static @Nullable String withTable(Table table, @Nullable String mapping) {
    if (!table.properties().containsKey(TableProperties.DEFAULT_NAME_MAPPING)) {
      return mapping;
    }
    String serialized = SerializationUtil.serializeToBase64(SerializableTable.copyOf(table));
    return (mapping == null ? "" : mapping) + FlinkPatches.BEFORE_TABLE + serialized;
  }
}
