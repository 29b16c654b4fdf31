package dev.gyre.iceberg.internal.read;

import static java.util.Comparator.comparingInt;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toSet;

import dev.gyre.Filter;
import dev.gyre.Literal;
import dev.gyre.RowRange;
import dev.gyre.RowSet;
import dev.gyre.Scan;
import dev.gyre.ScanOptions;
import dev.gyre.VortexFile;
import dev.gyre.iceberg.internal.io.InputFiles;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.DeleteFile;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.DeleteLoader;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** What all readers that turn delete files into row positions have in common. */
public final class Deletes {
  private Deletes() {}

  /** Adds the positions among {@code rows} that a vector or a file of positions deletes. */
  public static void addPositions(
      FileIO io,
      DeleteLoader loader,
      DeleteFile file,
      String dataLocation,
      RowRange rows,
      RowSet.Builder deleted)
      throws IOException {
    if (!file.format().name().equals("VORTEX")) {
      loader
          .loadPositionDeletes(List.of(file), dataLocation)
          .forEach(
              position -> {
                if (rows.start() <= position && position < rows.end()) {
                  deleted.add(position);
                }
              });
      return;
    }
    String position = MetadataColumns.DELETE_FILE_POS.name();
    Filter wanted =
        Filter.column(MetadataColumns.DELETE_FILE_PATH.name())
            .equalTo(Literal.of(dataLocation))
            .and(Filter.column(position).compare(Filter.Op.GE, Literal.of(rows.start())))
            .and(Filter.column(position).lessThan(Literal.of(rows.end())));
    try (VortexFile positions = InputFiles.open(io.newInputFile(file));
        Scan scan =
            positions.scan(ScanOptions.builder().columns(position).filter(wanted).build())) {
      while (scan.next()) {
        long[] values = scan.batch().column(0).longs();
        for (int row = 0; row < scan.batch().rowCount(); row++) {
          deleted.add(values[row]);
        }
      }
    }
  }

  /** Returns the fields that an equality delete names, each as the table last had it. */
  public static Schema keyColumns(Table table, Set<Integer> ids) {
    return new Schema(
        ids.stream().collect(groupingBy(id -> schemaWith(table, id), toSet())).entrySet().stream()
            .flatMap(part -> TypeUtil.select(part.getKey(), part.getValue()).columns().stream())
            .sorted(comparingInt(Types.NestedField::fieldId))
            .toList());
  }

  private static Schema schemaWith(Table table, int id) {
    Stream<Schema> newestFirst =
        table.schemas().values().stream().sorted(comparingInt(Schema::schemaId).reversed());
    return Stream.concat(Stream.of(table.schema()), newestFirst)
        .filter(schema -> schema.findField(id) != null)
        .findFirst()
        .orElseThrow(
            () -> new IllegalArgumentException("An equality delete names the unknown field " + id));
  }
}
