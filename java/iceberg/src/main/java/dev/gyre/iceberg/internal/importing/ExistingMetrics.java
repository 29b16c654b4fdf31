package dev.gyre.iceberg.internal.importing;

import dev.gyre.ColumnStatistics;
import dev.gyre.DType;
import dev.gyre.ReadSchema;
import dev.gyre.Scan;
import dev.gyre.ScanOptions;
import dev.gyre.VortexFile;
import dev.gyre.VortexWriter;
import dev.gyre.WriteOptions;
import dev.gyre.WriteSummary;
import dev.gyre.iceberg.internal.schema.SchemaBinder;
import dev.gyre.iceberg.internal.schema.VortexTypes;
import dev.gyre.iceberg.internal.write.FileMetrics;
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
      // Only a writer tells whether such a column's bounds are text.
      boolean isRawText = VortexTypes.isRawText(stored.get(column.fieldId()), column.type());
      if (!isRawText
          && isMeasured(column, stored, metrics)
          && metrics.addIfComplete(column, footer.get(i))) {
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

  /** A writer measures every leaf, so the columns are written to nowhere. */
  private static List<WriteSummary.Leaf> measure(VortexFile file, ReadSchema columns)
      throws IOException {
    try (Scan scan = file.scan(ScanOptions.builder().schema(columns).build());
        VortexWriter writer = writerToNowhere((DType.Struct) scan.schema())) {
      while (scan.next()) {
        writer.write(scan.batch());
      }
      return writer.finish().leaves();
    }
  }

  /** Returns a writer that only checks and measures, and so spends nothing on compressing. */
  static VortexWriter writerToNowhere(DType.Struct type) {
    WriteOptions.Builder plain = WriteOptions.builder().editions(List.of("none"));
    type.fields()
        .forEach(field -> plain.columnEncodings(field.name(), List.of("vortex.primitive")));
    return VortexWriter.create(
        OutputStream.nullOutputStream(), type, plain.binaryFallback(true).build());
  }
}
