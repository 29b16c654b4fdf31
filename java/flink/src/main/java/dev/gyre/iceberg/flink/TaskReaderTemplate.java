package dev.gyre.iceberg.flink;

import dev.gyre.iceberg.internal.schema.AddedFiles;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.apache.iceberg.ContentScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.PartitionUtil;
import org.apache.iceberg.util.SerializationUtil;
import org.jspecify.annotations.Nullable;

/**
 * A graft for {@code RowDataFileScanTaskReader}, which parts what {@link ReadConfTemplate} joined:
 * every format gets the mapping that it would have got, and Vortex the table as well.
 */
final class TaskReaderTemplate {
  @Nullable String nameMapping;

  static @Nullable NameMapping via$fromJson(String text) {
    int end = text.indexOf(FlinkPatches.BEFORE_TABLE);
    return end == 0 ? null : NameMappingParser.fromJson(end < 0 ? text : text.substring(0, end));
  }

  static Map<Integer, ?> via$constantsMap(
      ContentScanTask<?> task,
      BiFunction<Type, Object, Object> convert,
      TaskReaderTemplate reader) {
    Map<Integer, Object> constants = new HashMap<>(PartitionUtil.constantsMap(task, convert));
    String text = reader.nameMapping == null ? "" : reader.nameMapping;
    int start = text.indexOf(FlinkPatches.BEFORE_TABLE) + 1;
    if (start > 0 && task.file().format().name().equals("VORTEX")) {
      Supplier<Table> table = () -> SerializationUtil.deserializeFromBase64(text.substring(start));
      constants.put(AddedFiles.TABLE_AND_FILE, Map.entry(table, task.file()));
    }
    return constants;
  }
}
