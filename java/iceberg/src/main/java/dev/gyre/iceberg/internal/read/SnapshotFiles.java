package dev.gyre.iceberg.internal.read;

import static java.util.stream.Collectors.groupingBy;

import dev.gyre.DatasetFile;
import dev.gyre.ReadSchema;
import dev.gyre.RowRange;
import dev.gyre.RowSet;
import dev.gyre.VortexFile;
import dev.gyre.iceberg.internal.io.InputFiles;
import dev.gyre.iceberg.internal.schema.AddedFiles;
import dev.gyre.iceberg.internal.schema.FileColumns;
import dev.gyre.iceberg.internal.schema.SchemaBinder;
import dev.gyre.iceberg.internal.schema.ValueForm;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.FileContent;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.BaseDeleteLoader;
import org.apache.iceberg.data.DeleteLoader;
import org.apache.iceberg.data.IdentityPartitionConverters;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.encryption.EncryptingFileIO;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.PartitionUtil;
import org.apache.iceberg.util.StructLikeSet;

/** Describes the data files of one snapshot to a dataset. Any threads may use it. */
public final class SnapshotFiles {
  private final Binding binding;
  private final FileIO io;
  private final DeleteLoader loader;

  /** All that a dataset keeps. It holds no delete file. */
  private record Binding(Table table, Schema output, Schema tested) {
    ReadSchema of(VortexFile file, DataFile entry, Map<Integer, ?> constants) {
      NameMapping names = AddedFiles.mappingOf(file, table, entry);
      FileColumns columns = FileColumns.of(file, tested, names, /* caseSensitive= */ true);
      return new SchemaBinder(columns, constants, ValueForm.GENERIC).bind(output, tested);
    }
  }

  /** The files are read as {@code output}, and filters may test {@code tested}. */
  public SnapshotFiles(Table table, Schema output, Schema tested) {
    FileIO decrypting = EncryptingFileIO.combine(table.io(), table.encryption());
    Map<String, Object> loaded = new ConcurrentHashMap<>();
    binding = new Binding(table, output, tested);
    io = decrypting;
    loader =
        new BaseDeleteLoader(decrypting::newInputFile) {
          @Override
          protected boolean canCache(long bytes) {
            return true; // One delete file may apply to all data files.
          }

          @Override
          @SuppressWarnings("unchecked")
          protected <V> V getOrLoad(String key, Supplier<V> load, long bytes) {
            return (V) loaded.computeIfAbsent(key, unused -> load.get());
          }
        };
  }

  /** Loads a file's deletes. It reads the file itself only for equality deletes. */
  public DatasetFile describe(FileScanTask task) throws IOException {
    DataFile entry = task.file().copyWithoutStats();
    Map<Integer, ?> constants = PartitionUtil.constantsMap(task);
    FileIO files = io;
    Binding columns = binding;
    return new DatasetFile(
        entry.recordCount(),
        entry.fileSizeInBytes(),
        deletedRows(task, constants),
        () -> InputFiles.open(files.newInputFile(entry)),
        file -> columns.of(file, entry, constants));
  }

  private RowSet deletedRows(FileScanTask task, Map<Integer, ?> constants) throws IOException {
    RowSet.Builder deleted = RowSet.builder();
    RowRange rows = new RowRange(0, task.file().recordCount());
    List<DeleteFile> byKey = new ArrayList<>();
    for (DeleteFile file : task.deletes()) {
      if (file.content() == FileContent.EQUALITY_DELETES) {
        byKey.add(file);
      } else {
        Deletes.addPositions(io, loader, file, task.file().location(), rows, deleted);
      }
    }
    var byColumns = byKey.stream().collect(groupingBy(file -> Set.copyOf(file.equalityFieldIds())));
    for (var group : byColumns.entrySet()) {
      Schema columns = Deletes.keyColumns(binding.table, group.getKey());
      StructLikeSet keys = loader.loadEqualityDeletes(group.getValue(), columns);
      addMatches(task.file(), constants, columns, keys, deleted);
    }
    return deleted.build();
  }

  private void addMatches(
      DataFile file,
      Map<Integer, ?> constants,
      Schema columns,
      StructLikeSet keys,
      RowSet.Builder deleted)
      throws IOException {
    Map<Integer, Object> withOrigin = new HashMap<>();
    withOrigin.put(AddedFiles.TABLE_AND_FILE, Map.entry(binding.table, file));
    constants.forEach(
        (id, value) -> {
          Types.NestedField field = columns.findField(id);
          if (field != null) {
            withOrigin.put(id, IdentityPartitionConverters.convertConstant(field.type(), value));
          }
        });
    InternalRecordWrapper key = new InternalRecordWrapper(columns.asStruct());
    try (CloseableIterable<Record> records =
        FormatModelRegistry.<Record, Object>readBuilder(
                file.format(), Record.class, io.newInputFile(file))
            .project(columns)
            .idToConstant(withOrigin)
            .reuseContainers()
            .build()) {
      long position = 0;
      for (Record record : records) {
        if (keys.contains(key.wrap(record))) {
          deleted.add(position);
        }
        position++;
      }
    }
  }
}
