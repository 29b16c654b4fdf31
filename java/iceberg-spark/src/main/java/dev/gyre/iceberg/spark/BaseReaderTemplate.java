package dev.gyre.iceberg.spark;

import dev.gyre.iceberg.internal.schema.AddedFiles;
import java.util.HashMap;
import java.util.Map;
import org.apache.iceberg.ContentScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;

/**
 * A graft for {@code BaseReader}, which gives a format only the table's present name mapping.
 * {@link AddedFiles} needs the table to bind a file that has no field ids.
 */
@SuppressWarnings("NullAway.Init") // The field is BaseReader's own.
class BaseReaderTemplate {
  Table table;

  native Map<Integer, ?> stock$constantsMap(ContentScanTask<?> task, Schema schema);

  protected Map<Integer, ?> constantsMap(ContentScanTask<?> task, Schema schema) {
    Map<Integer, Object> constants = new HashMap<>(stock$constantsMap(task, schema));
    if (task.file().format().name().equals("VORTEX")) {
      constants.put(AddedFiles.TABLE_AND_FILE, Map.entry(table, task.file()));
    }
    return constants;
  }
}
