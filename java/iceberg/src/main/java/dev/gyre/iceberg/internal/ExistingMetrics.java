package dev.gyre.iceberg.internal;

import dev.gyre.ColumnStatistics;
import dev.gyre.DType;
import dev.gyre.Projection;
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

  static Metrics of(
      VortexFile file, FileColumns columns, Binding binding, Schema schema, MetricsConfig config)
      throws IOException {
    FileMetrics metrics = new FileMetrics(schema, config, file.rowCount());
    DType.Struct root = (DType.Struct) file.schema();
    List<ColumnStatistics> footer = file.statistics();
    Map<List<String>, Integer> toRead = new HashMap<>();
    for (Types.NestedField field : TypeUtil.indexById(schema.asStruct()).values()) {
      if (binding.leaf(field.fieldId()) instanceof Binding.Stored stored && metrics.wants(field)) {
        // A column's statistics know nothing of rows that are null as a whole.
        boolean inFooter = stored.path().size() == 1 && !root.nullable();
        ColumnStatistics column = footer.get(root.indexOf(stored.path().get(0)));
        if (!inFooter || !metrics.addIfComplete(field, stored.nullable(), column)) {
          toRead.put(stored.path(), field.fieldId());
        }
      }
    }
    if (!toRead.isEmpty()) {
      Schema selected = TypeUtil.select(schema, Set.copyOf(toRead.values()));
      Binding read = new Binding(selected, root, columns, Map.of(), (type, value) -> value);
      for (WriteSummary.Leaf leaf : measure(file, read.projection())) {
        metrics.add(schema.findField(Objects.requireNonNull(toRead.get(leaf.path()))), leaf);
      }
    }
    return metrics.build();
  }

  /** A writer measures every leaf, so the columns are written to nowhere, uncompressed. */
  private static List<WriteSummary.Leaf> measure(VortexFile file, Projection columns)
      throws IOException {
    try (Scan scan = file.scan(ScanOptions.builder().projection(columns).build())) {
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
