package dev.gyre.iceberg;

import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.nullsFirst;

import dev.gyre.Dataset;
import dev.gyre.DatasetFile;
import dev.gyre.iceberg.internal.read.SnapshotFiles;
import dev.gyre.iceberg.internal.schema.ReadFields;
import dev.gyre.iceberg.internal.schema.ValueForm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableScan;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.SnapshotUtil;
import org.apache.iceberg.util.Tasks;
import org.apache.iceberg.util.ThreadPools;
import org.jspecify.annotations.Nullable;

/**
 * Opens a snapshot of a table as a {@link Dataset}. Its files come in the order of their commits,
 * and then of their locations, so a row has one index in every process that opens that snapshot.
 */
public final class IcebergDataset {
  private final Table table;
  private @Nullable Long snapshotId;
  private @Nullable List<String> columns;
  private @Nullable Integer openFiles;

  private IcebergDataset(Table table) {
    this.table = table;
  }

  /** Starts from all columns of the table's current snapshot. */
  public static IcebergDataset of(Table table) {
    return new IcebergDataset(table);
  }

  /** Reads this snapshot, with the schema that the table had then. */
  public IcebergDataset snapshot(long id) {
    snapshotId = id;
    return this;
  }

  /** Reads these top-level columns, in this order. Filters and searches may use the others too. */
  public IcebergDataset columns(String... names) {
    columns = List.of(names);
    return this;
  }

  /** See {@link Dataset.Builder#openFiles}. */
  public IcebergDataset openFiles(int most) {
    openFiles = most;
    return this;
  }

  /**
   * Plans the files and loads their deletes.
   *
   * @throws IllegalArgumentException if the snapshot has a data file of another format
   */
  public Dataset open() throws IOException {
    TableScan scan = snapshotId == null ? table.newScan() : table.newScan().useSnapshot(snapshotId);
    Schema all = snapshotId == null ? table.schema() : SnapshotUtil.schemaFor(table, snapshotId);
    Schema output =
        columns == null ? all : new Schema(columns.stream().map(name -> field(all, name)).toList());
    Dataset.Builder dataset =
        Dataset.builder().schema(new ReadFields(Map.of(), ValueForm.GENERIC).of(output));
    if (openFiles != null) {
      dataset.openFiles(openFiles);
    }
    List<FileScanTask> tasks = plan(scan);
    SnapshotFiles snapshot = new SnapshotFiles(table, output, all);
    DatasetFile[] files = new DatasetFile[tasks.size()];
    Tasks.range(files.length)
        .stopOnFailure()
        .executeWith(ThreadPools.getWorkerPool())
        .run(i -> files[i] = snapshot.describe(tasks.get(i)), IOException.class);
    List.of(files).forEach(dataset::add);
    return dataset.open();
  }

  private Types.NestedField field(Schema schema, String name) {
    Types.NestedField field = schema.asStruct().field(name);
    if (field == null) {
      throw new IllegalArgumentException("%s has no column '%s'".formatted(table.name(), name));
    }
    return field;
  }

  private List<FileScanTask> plan(TableScan scan) throws IOException {
    List<FileScanTask> tasks = new ArrayList<>();
    try (CloseableIterable<FileScanTask> planned = scan.planFiles()) {
      for (FileScanTask task : planned) {
        DataFile file = task.file();
        if (!file.format().name().equals("VORTEX")) {
          throw new IllegalArgumentException(
              ("A dataset reads only Vortex files, but %s of %s is %s. Set the table's"
                      + " write.format.default to vortex, and run rewrite_data_files with the"
                      + " option rewrite-all")
                  .formatted(file.location(), table.name(), file.format()));
        }
        tasks.add(task);
      }
    }
    tasks.sort(
        comparing(
            FileScanTask::file,
            comparing(DataFile::dataSequenceNumber, nullsFirst(naturalOrder()))
                .thenComparing(DataFile::location)));
    return tasks;
  }
}
