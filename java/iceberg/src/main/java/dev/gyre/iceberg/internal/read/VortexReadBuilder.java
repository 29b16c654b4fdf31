package dev.gyre.iceberg.internal.read;

import dev.gyre.ReadSchema;
import dev.gyre.RowRange;
import dev.gyre.Scan;
import dev.gyre.ScanOptions;
import dev.gyre.VortexFile;
import dev.gyre.iceberg.internal.IcebergVersion;
import dev.gyre.iceberg.internal.io.InputFiles;
import dev.gyre.iceberg.internal.schema.AddedFiles;
import dev.gyre.iceberg.internal.schema.FileColumns;
import dev.gyre.iceberg.internal.schema.SchemaBinder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.Objects;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.formats.ReadBuilder;
import org.apache.iceberg.io.CloseableGroup;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.CloseableIterator;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.mapping.NameMapping;
import org.jspecify.annotations.Nullable;

/** Collects what Iceberg asks of one file, and turns it into a scan. */
public final class VortexReadBuilder<D, S> implements ReadBuilder<D, S> {
  private final InputFile input;
  private final Reading<D> reading;
  private long start;
  private long end = Long.MAX_VALUE;
  private @Nullable Schema projection;
  private boolean caseSensitive = true;
  private @Nullable Expression residual;
  private boolean reuse;
  private int batchRows;
  private Map<Integer, ?> constants = Map.of();
  private @Nullable NameMapping mapping;

  public VortexReadBuilder(InputFile input, Reading<D> reading) {
    this.input = input;
    this.reading = reading;
  }

  @Override
  public ReadBuilder<D, S> split(long newStart, long length) {
    start = newStart;
    end = newStart + Math.min(length, Long.MAX_VALUE - newStart);
    return this;
  }

  @Override
  public ReadBuilder<D, S> project(Schema schema) {
    projection = schema;
    return this;
  }

  @Override
  public ReadBuilder<D, S> engineProjection(S schema) {
    return this; // Iceberg's schema decides the engine's types.
  }

  @Override
  public ReadBuilder<D, S> caseSensitive(boolean sensitive) {
    caseSensitive = sensitive;
    return this;
  }

  @Override
  public ReadBuilder<D, S> filter(@Nullable Expression filter) {
    residual = filter;
    return this;
  }

  @Override
  public ReadBuilder<D, S> set(String key, String value) {
    return this; // Reading has no properties, and those of other formats are to be ignored.
  }

  @Override
  public ReadBuilder<D, S> reuseContainers() {
    reuse = true;
    return this;
  }

  @Override
  public ReadBuilder<D, S> recordsPerBatch(int rows) {
    if (!reading.inBatches()) {
      throw new UnsupportedOperationException("Batch reading is not supported by a reader of rows");
    }
    batchRows = BatchSize.inWholeBlocks(rows);
    return this;
  }

  @Override
  public ReadBuilder<D, S> idToConstant(Map<Integer, ?> idToConstant) {
    constants = idToConstant;
    return this;
  }

  @Override
  public ReadBuilder<D, S> withNameMapping(@Nullable NameMapping nameMapping) {
    mapping = nameMapping;
    return this;
  }

  @Override
  public CloseableIterable<D> build() {
    return new Scans(Objects.requireNonNull(projection, "Invalid projection: null"));
  }

  /** Callers close either this or its iterators, so each of them frees the scan. */
  private final class Scans extends CloseableGroup implements CloseableIterable<D> {
    private final Schema schema;

    Scans(Schema schema) {
      this.schema = schema;
    }

    @Override
    public CloseableIterator<D> iterator() {
      try (VortexFile file = InputFiles.open(input)) {
        NameMapping names = AddedFiles.mappingOf(file, constants, mapping);
        FileColumns columns = FileColumns.of(file, schema, names, caseSensitive);
        ReadSchema wanted = new SchemaBinder(columns, constants, reading.form()).bind(schema);
        Scan scan = file.scan(scanOptions(file, wanted));
        try {
          ScanIterator<D> iterator =
              new ScanIterator<>(
                  input.location(),
                  scan,
                  reading.decoders().create(schema, constants, scan.batch(), reuse));
          addCloseable(iterator);
          return iterator;
        } catch (RuntimeException | Error e) {
          scan.close();
          throw e;
        }
      } catch (IOException e) {
        throw new UncheckedIOException("Cannot open " + input.location(), e);
      }
    }

    private ScanOptions scanOptions(VortexFile file, ReadSchema wanted) {
      // Iceberg deletes from a batch by its first position, and takes the others to follow on.
      boolean consecutive =
          reading.inBatches() && schema.findField(MetadataColumns.ROW_POSITION.fieldId()) != null;
      ScanOptions.Builder options =
          ScanOptions.builder()
              .schema(wanted)
              .rows(new RowRange(file.rowAtOffset(start), file.rowAtOffset(end)))
              .pruneOnly(consecutive)
              .keepDictionaries(reading.keepsDictionaries());
      if (residual != null && IcebergVersion.isTested()) {
        options.filter(ResidualFilter.of(residual, schema, caseSensitive, reading.form()));
      }
      if (batchRows > 0) {
        options.batchRows(batchRows);
      }
      return options.build();
    }
  }
}
