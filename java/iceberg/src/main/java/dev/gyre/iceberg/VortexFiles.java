package dev.gyre.iceberg;

import dev.gyre.iceberg.internal.importing.ExistingFile;
import dev.gyre.iceberg.internal.importing.Locations;
import dev.gyre.iceberg.internal.schema.AddedFiles;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.UpdateProperties;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.util.Tasks;
import org.apache.iceberg.util.ThreadPools;

/** Does for Vortex files what Iceberg's {@code add_files} does for the formats that it knows. */
public final class VortexFiles {
  private VortexFiles() {}

  /**
   * Appends existing files to a table in one commit, without copying them. The table then owns
   * them, and its maintenance may delete them. A table that has no name mapping gets one. The
   * files' columns keep their fields, whatever is renamed later.
   *
   * <p>In a partitioned table, all rows of a file must be in one partition. An identity partition
   * column that the file lacks is taken from a {@code name=value} directory in its location.
   *
   * @param locations as the table's {@code FileIO} takes them
   * @return the new manifest entries
   * @throws IllegalArgumentException if a file does not fit the table, or is already in it
   */
  public static List<DataFile> add(Table table, List<String> locations) {
    if (table.properties().containsKey(TableProperties.ENCRYPTION_TABLE_KEY)) {
      throw new IllegalArgumentException(
          "Cannot add files in the clear to the encrypted table " + table.name());
    }
    table.refresh();
    refuseDuplicates(table, locations);
    AddedFiles added = new AddedFiles(table);
    NameMapping mapping = added.mapping();
    Map<String, String> properties = added.newProperties();

    DataFile[] files = new DataFile[locations.size()];
    Tasks.range(files.length)
        .stopOnFailure()
        .executeWith(ThreadPools.getWorkerPool())
        .run(i -> files[i] = ExistingFile.describe(table, mapping, locations.get(i)));

    Transaction transaction = table.newTransaction();
    if (!properties.isEmpty()) {
      UpdateProperties update = transaction.updateProperties();
      properties.forEach(update::set);
      update.commit();
    }
    AppendFiles append = transaction.newAppend();
    List.of(files).forEach(append::appendFile);
    append.commit();
    transaction.commitTransaction();
    return List.of(files);
  }

  private static void refuseDuplicates(Table table, List<String> locations) {
    Locations added = new Locations();
    for (String location : locations) {
      Optional<String> earlier = added.find(location);
      if (earlier.isPresent()) {
        throw new IllegalArgumentException(
            "Cannot add %s twice: %s is the same file".formatted(earlier.get(), location));
      }
      added.add(location);
    }
    try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      for (FileScanTask task : tasks) {
        Optional<String> again = added.find(task.file().location());
        if (again.isPresent()) {
          throw new IllegalArgumentException(
              "Cannot add %s: it is already in %s, as %s"
                  .formatted(again.get(), table.name(), task.file().location()));
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot list the files of " + table.name(), e);
    }
  }
}
