package dev.gyre.iceberg;

import dev.gyre.iceberg.internal.ExistingFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.iceberg.AppendFiles;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.Transaction;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.util.Tasks;
import org.apache.iceberg.util.ThreadPools;

/** Does for Vortex files what Iceberg's {@code add_files} does for the formats that it knows. */
public final class VortexFiles {
  private VortexFiles() {}

  /**
   * Appends existing files to a table in one commit, without copying them. The table then owns
   * them, and its maintenance may delete them. A table that has no name mapping gets one.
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
    refuseDuplicates(table, locations);
    String mappingJson = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    NameMapping mapping =
        mappingJson == null
            ? MappingUtil.create(table.schema())
            : NameMappingParser.fromJson(mappingJson);

    DataFile[] files = new DataFile[locations.size()];
    Tasks.range(files.length)
        .stopOnFailure()
        .executeWith(ThreadPools.getWorkerPool())
        .run(i -> files[i] = ExistingFile.describe(table, mapping, locations.get(i)));

    Transaction transaction = table.newTransaction();
    if (mappingJson == null) {
      transaction
          .updateProperties()
          .set(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(mapping))
          .commit();
    }
    AppendFiles append = transaction.newAppend();
    List.of(files).forEach(append::appendFile);
    append.commit();
    transaction.commitTransaction();
    return List.of(files);
  }

  private static void refuseDuplicates(Table table, List<String> locations) {
    Set<String> added = new HashSet<>();
    for (String location : locations) {
      if (!added.add(location)) {
        throw new IllegalArgumentException("Cannot add " + location + " twice");
      }
    }
    try (CloseableIterable<FileScanTask> tasks = table.newScan().planFiles()) {
      for (FileScanTask task : tasks) {
        if (added.contains(task.file().location())) {
          throw new IllegalArgumentException(
              "Cannot add " + task.file().location() + ": it is already in " + table.name());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot list the files of " + table.name(), e);
    }
  }
}
