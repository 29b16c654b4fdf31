package dev.gyre.iceberg.internal.importing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gyre.DType;
import dev.gyre.VortexFile;
import dev.gyre.VortexWriter;
import dev.gyre.iceberg.internal.io.InputFiles;
import dev.gyre.iceberg.internal.model.RecordEncoder;
import dev.gyre.iceberg.internal.schema.FileColumns;
import dev.gyre.iceberg.internal.schema.SchemaBinder;
import dev.gyre.iceberg.internal.schema.ValueForm;
import dev.gyre.iceberg.internal.schema.VortexTypes;
import dev.gyre.iceberg.internal.write.FixedLengths;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URLDecoder;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.StreamSupport;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.PartitionField;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericDataUtil;
import org.apache.iceberg.data.InternalRecordWrapper;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.FileIO;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.SupportsPrefixOperations;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;

/** Checks that a file from elsewhere fits a table, and makes its manifest entry. */
public final class ExistingFile {
  private static final FileFormat VORTEX = FileFormat.fromString("vortex");

  /** The user metadata that marks the files of an engine, whose strings may be stored as binary. */
  private static final Set<String> ENGINE_SCHEMA_KEYS =
      Set.of(FileColumns.SCHEMA_KEY, "spark.schema");

  private final Table table;
  private final Schema schema;
  private final NameMapping mapping;
  private final InputFile input;
  private final VortexFile file;

  private ExistingFile(Table table, NameMapping mapping, InputFile input, VortexFile file) {
    this.table = table;
    this.schema = table.schema();
    this.mapping = mapping;
    this.input = input;
    this.file = file;
  }

  /** Returns the manifest entry for the file at a location. */
  public static DataFile describe(Table table, NameMapping mapping, String location) {
    InputFile input = table.io().newInputFile(location);
    try (VortexFile file = open(table.io(), input)) {
      return new ExistingFile(table, mapping, input, file).entry(location);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("Cannot add " + location + ": " + e.getMessage(), e);
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + location, e);
    }
  }

  private static VortexFile open(FileIO io, InputFile input) throws IOException {
    try {
      return InputFiles.open(input);
    } catch (IOException | RuntimeException e) {
      if (isFolder(io, input.location(), e)) {
        throw new IllegalArgumentException("it is a folder. List its files, and add those", e);
      }
      throw e;
    }
  }

  private static boolean isFolder(FileIO io, String location, Exception failureToOpen) {
    String prefix = location.replaceFirst("/*$", "/");
    try {
      // A file system lists a file under its own name.
      return Locations.local(location)
          .map(File::isDirectory)
          .orElseGet(
              () ->
                  io instanceof SupportsPrefixOperations store
                      && StreamSupport.stream(store.listPrefix(prefix).spliterator(), false)
                          .anyMatch(listed -> listed.location().contains(prefix)));
    } catch (RuntimeException e) {
      failureToOpen.addSuppressed(e);
      return false;
    }
  }

  private DataFile entry(String location) throws IOException {
    FileColumns.storedSchema(file).ifPresent(this::requireSameIds);
    FileColumns columns = FileColumns.of(file, schema, mapping, /* caseSensitive= */ false);
    Map<Integer, Object> fromPath = partitionValuesInPath(location, columns);
    SchemaBinder binder = new SchemaBinder(columns, fromPath, ValueForm.GENERIC);
    binder.bind(schema);
    Map<Integer, DType> stored = binder.storedTypes(schema);
    if (Collections.disjoint(file.metadataKeys(), ENGINE_SCHEMA_KEYS)) {
      stored.forEach(this::requireText);
    }
    if (stored.isEmpty()) {
      throw new IllegalArgumentException("it has none of the table's columns: " + file.schema());
    }
    if (file.rowCount() == 0) {
      throw new IllegalArgumentException("it has no rows");
    }
    Metrics metrics = ExistingMetrics.of(file, binder, schema, MetricsConfig.forTable(table));
    return DataFiles.builder(table.spec())
        .withPath(location)
        .withFormat(VORTEX)
        .withFileSizeInBytes(input.getLength())
        .withMetrics(metrics)
        .withPartition(checkRows(fromPath, metrics))
        .build();
  }

  /** Bytes can be read as a string, but another writer that stored them meant no text. */
  private void requireText(int fieldId, DType stored) {
    if (VortexTypes.isRawText(stored, schema.findType(fieldId))) {
      throw new IllegalArgumentException(
          "its column '%s' holds binary, not text".formatted(schema.findColumnName(fieldId)));
    }
  }

  /** Ids win over names, so those of another table would put values into the wrong columns. */
  private void requireSameIds(Schema stored) {
    TypeUtil.indexByName(stored.asStruct())
        .forEach(
            (name, id) -> {
              Types.NestedField named = schema.findField(name);
              boolean same = named == null ? schema.findField(id) == null : named.fieldId() == id;
              if (!same && !MetadataColumns.isMetadataColumn(id)) {
                throw new IllegalArgumentException(
                    "its column '%s' has the field id %s, which is not that column's in this table"
                        .formatted(name, id));
              }
            });
  }

  /** Finds, in generic form, the identity partition columns that the file leaves to its path. */
  private Map<Integer, Object> partitionValuesInPath(String location, FileColumns columns) {
    SchemaBinder binder = new SchemaBinder(columns, Map.of(), ValueForm.GENERIC);
    Map<Integer, Object> values = new HashMap<>();
    for (PartitionField partition : table.spec().fields()) {
      Types.NestedField source = schema.asStruct().field(partition.sourceId());
      if (source == null
          || !partition.transform().isIdentity()
          || !binder.storedTypes(new Schema(source)).isEmpty()) {
        continue;
      }
      Matcher directory =
          Pattern.compile(".*/" + Pattern.quote(partition.name()) + "=([^/]*)/.*")
              .matcher(location);
      if (!directory.matches()) {
        throw new IllegalArgumentException(
            "the partition column '%s' is neither in the file nor in its path"
                .formatted(source.name()));
      }
      // Hive's directory names escape with percent signs, and a plus stands for itself.
      String text = URLDecoder.decode(directory.group(1).replace("+", "%2B"), UTF_8);
      Object value = Conversions.fromPartitionString(source.type(), text);
      values.put(source.fieldId(), GenericDataUtil.internalToGeneric(source.type(), value));
    }
    return values;
  }

  /**
   * Reads what the footer cannot vouch for: that required fields hold no nulls, which an engine
   * would take for zeros, that fixed values have their length, and that all rows are in one
   * partition. A writer makes the first two checks. Returns the partition.
   */
  private StructLike checkRows(Map<Integer, Object> constants, Metrics metrics) throws IOException {
    Set<Integer> ids = new HashSet<>();
    table.spec().fields().forEach(partition -> ids.add(partition.sourceId()));
    for (Types.NestedField field : TypeUtil.indexById(schema.asStruct()).values()) {
      boolean mayHaveNulls = metrics.nullValueCounts().getOrDefault(field.fieldId(), 1L) > 0;
      if ((field.isRequired() && mayHaveNulls) || field.type() instanceof Types.FixedType) {
        ids.add(field.fieldId());
      }
    }
    Schema checked = TypeUtil.select(schema, ids);
    PartitionKey key = new PartitionKey(table.spec(), checked);
    if (ids.isEmpty()) {
      return key;
    }
    InternalRecordWrapper internal = new InternalRecordWrapper(checked.asStruct());
    PartitionKey first = null;
    try (CloseableIterable<Record> rows =
            FormatModelRegistry.<Record, Void>readBuilder(VORTEX, Record.class, input)
                .project(checked)
                .withNameMapping(mapping)
                .idToConstant(constants)
                .build();
        VortexWriter checker =
            ExistingMetrics.writerToNowhere(VortexTypes.of(checked.asStruct()))) {
      FixedLengths.require(checked.asStruct(), checker::column);
      RecordEncoder encoder = new RecordEncoder(checked.asStruct(), checker);
      for (Record row : rows) {
        encoder.write(row);
        key.partition(internal.wrap(row));
        first = first == null ? key.copy() : first;
        if (!key.equals(first)) {
          throw new IllegalArgumentException(
              "it has rows of several partitions, %s and %s"
                  .formatted(first.toPath(), key.toPath()));
        }
      }
    }
    return key;
  }
}
