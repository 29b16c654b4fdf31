package dev.gyre.iceberg.internal.hook;

import dev.gyre.iceberg.internal.schema.AddedFiles;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BiFunction;
import org.apache.iceberg.ContentScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.util.PartitionUtil;

/**
 * A {@link Graft} for {@code GenericReader}, which tells a format nothing of the table. {@link
 * AddedFiles} needs it to bind a file that has no field ids.
 */
@SuppressWarnings("NullAway.Init") // The target's constructor sets the field.
final class GenericReaderTemplate {
  Table new$table;

  void after$init(TableScan scan, boolean reuseContainers) {
    new$table = scan.table();
  }

  static Map<Integer, ?> via$constantsMap(
      ContentScanTask<?> task,
      BiFunction<Type, Object, Object> convert,
      GenericReaderTemplate reader) {
    Map<Integer, Object> constants = new HashMap<>(PartitionUtil.constantsMap(task, convert));
    if (task.file().format().name().equals("VORTEX")) {
      constants.put(AddedFiles.TABLE_AND_FILE, Map.entry(reader.new$table, task.file()));
    }
    return constants;
  }
}
