package dev.gyre.iceberg.internal;

import dev.gyre.ColumnStatistics;
import dev.gyre.DType;
import dev.gyre.ReadSchema;
import dev.gyre.Scan;
import dev.gyre.ScanOptions;
import dev.gyre.VortexFile;
import dev.gyre.VortexWriter;
import dev.gyre.WriteOptions;
import dev.gyre.WriteSummary;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/**
 * The metrics of a file from elsewhere. They come from its footer where that has them, which is for
 * top-level columns at most, and else from reading the column.
 */
final class ExistingMetrics {
  private ExistingMetrics() {}

  static Metrics of(VortexFile file, SchemaBinder binder, Schema schema, MetricsConfig config)
      throws IOException {
    FileMetrics metrics = new FileMetrics(schema, config, file.rowCount());
    Map<Integer, DType> stored = binder.storedTypes(schema);
    List<ColumnStatistics> footer = file.statistics(binder.bind(schema));
    Map<List<String>, Integer> toRead = new HashMap<>();
    Map<Integer, List<String>> paths = VortexTypes.leafPaths(schema.asStruct());
    for (int i = 0; i < footer.size(); i++) {
      Types.NestedField column = schema.columns().get(i);
      if (isMeasured(column, stored, metrics) && metrics.addIfComplete(column, footer.get(i))) {
        paths.remove(column.fieldId());
      }
    }
    paths.forEach(
        (id, path) -> {
          if (isMeasured(schema.findField(id), stored, metrics)) {
            toRead.put(path, id);
          }
        });
    if (!toRead.isEmpty()) {
      Schema selected = TypeUtil.select(schema, Set.copyOf(toRead.values()));
      for (WriteSummary.Leaf leaf : measure(file, binder.bind(selected))) {
        metrics.add(schema.findField(Objects.requireNonNull(toRead.get(leaf.path()))), leaf);
      }
    }
    return metrics.build();
  }

  private static boolean isMeasured(
      Types.NestedField field, Map<Integer, DType> stored, FileMetrics metrics) {
    DType type = stored.getOrDefault(field.fieldId(), DType.nullType());
    return field.type().isPrimitiveType() && !(type instanceof DType.Null) && metrics.wants(field);
  }

  /** A writer measures every leaf, so the columns are written to nowhere, uncompressed. */
  private static List<WriteSummary.Leaf> measure(VortexFile file, ReadSchema columns)
      throws IOException {
    try (Scan scan = file.scan(ScanOptions.builder().schema(columns).build())) {
      WriteOptions.Builder plain = WriteOptions.builder().editions(List.of("none"));
      for (DType.Field column : ((DType.Struct) scan.schema()).fields()) {
        plain.columnEncodings(column.name(), List.of("vortex.primitive"));
      }
      try (VortexWriter writer =
          VortexWriter.create(OutputStream.nullOutputStream(), scan.schema(), plain.build())) {
        while (scan.next()) {
          writer.write(scan.batch());
        }
        return writer.finish().leaves();
      }
    }
  }
}
