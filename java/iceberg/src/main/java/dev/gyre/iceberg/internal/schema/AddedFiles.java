package dev.gyre.iceberg.internal.schema;

import dev.gyre.VortexFile;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.apache.iceberg.ContentFile;
import org.apache.iceberg.HasTableOperations;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Snapshot;
import org.apache.iceberg.Table;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.TableMetadataParser;
import org.apache.iceberg.TableProperties;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.mapping.NameMappingParser;
import org.apache.iceberg.util.PropertyUtil;
import org.jspecify.annotations.Nullable;

/**
 * Binds a table's files that carry no field ids. Their columns keep the fields that their names
 * stood for when they were added, whatever has been renamed since.
 */
public final class AddedFiles {
  /**
   * Not a field id. Under this key, the hook adds a {@code Map.Entry} of the table, or a supplier
   * of it, and the file to the constants that Iceberg's readers give a format.
   */
  public static final int TABLE_AND_FILE = Integer.MIN_VALUE;

  /**
   * Starts the table properties that outlast snapshots. The rest of a key is a sequence number, and
   * the value is the schema under which files were added from that number on.
   */
  private static final String RECORD_PREFIX = "vortex.added-files.schema.";

  private final Table table;
  private final @Nullable NameMapping tableMapping;
  private final NavigableMap<Long, Integer> recordedSchemaIds = new TreeMap<>();
  private final NameHistory history;

  /** Takes in the table's names as they are now. */
  public AddedFiles(Table table) {
    this.table = table;
    String json = table.properties().get(TableProperties.DEFAULT_NAME_MAPPING);
    tableMapping = json == null ? null : NameMappingParser.fromJson(json);
    List<Schema> schemas = new ArrayList<>();
    PropertyUtil.propertiesWithPrefix(table.properties(), RECORD_PREFIX)
        .forEach(
            (sequenceNumber, schemaJson) -> {
              Schema schema = SchemaParser.fromJson(schemaJson);
              recordedSchemaIds.put(Long.parseLong(sequenceNumber), schema.schemaId());
              schemas.add(schema);
            });
    schemas.addAll(table.schemas().values());
    history = new NameHistory(schemas, tableMapping);
  }

  /** Returns the mapping to read a file with, given what a {@code ReadBuilder} was told. */
  public static @Nullable NameMapping mappingOf(
      VortexFile file, Map<Integer, ?> constants, @Nullable NameMapping given) {
    if (!(constants.get(TABLE_AND_FILE) instanceof Map.Entry<?, ?> origin)) {
      return given;
    } else if (file.metadata(FileColumns.SCHEMA_KEY).isPresent()) {
      return null;
    }
    Object table = origin.getKey() instanceof Supplier<?> lazy ? lazy.get() : origin.getKey();
    return mappingOf(file, (Table) table, (ContentFile<?>) origin.getValue());
  }

  /** Returns the mapping to read a table's file with, or null if the file has its own ids. */
  public static @Nullable NameMapping mappingOf(
      VortexFile file, Table table, ContentFile<?> entry) {
    if (file.metadata(FileColumns.SCHEMA_KEY).isPresent()) {
      return null;
    }
    AddedFiles added = new AddedFiles(table);
    return added.history.mappingAt(added.schemaIdOf(entry));
  }

  /** Returns the mapping for files that are added now. */
  public NameMapping mapping() {
    return tableMapping == null
        ? MappingUtil.create(table.schema())
        : history.mappingAt(table.schema().schemaId());
  }

  /** Returns the table properties to commit along with files that are added now. */
  public Map<String, String> newProperties() {
    Map<String, String> properties = new TreeMap<>();
    if (tableMapping == null) {
      properties.put(TableProperties.DEFAULT_NAME_MAPPING, NameMappingParser.toJson(mapping()));
    }
    Map.Entry<Long, Integer> last = recordedSchemaIds.lastEntry();
    if (last == null || !history.agree(last.getValue(), table.schema().schemaId())) {
      // A table that has no mapping has had no files added.
      long from = last == null && tableMapping == null ? 0 : metadata().lastSequenceNumber() + 1;
      properties.put(RECORD_PREFIX + from, SchemaParser.toJson(table.schema()));
    }
    return properties;
  }

  /** Finds the schema under which a file was added, by the cheapest evidence that is left. */
  private int schemaIdOf(ContentFile<?> file) {
    // There is none in format version 1, or in a scan that a server planned.
    long sequenceNumber = Objects.requireNonNullElse(file.fileSequenceNumber(), 0L);
    Optional<Integer> known = schemaIdOf(table.snapshots(), numbered(sequenceNumber));
    Optional<String> reused = history.reusedName();
    if (known.isPresent() || reused.isEmpty()) {
      return known.orElse(history.lastSchemaId());
    }
    return Optional.ofNullable(recordedSchemaIds.floorEntry(sequenceNumber))
        .filter(unused -> sequenceNumber > 0 || recordedSchemaIds.size() == 1)
        .map(Map.Entry::getValue)
        .or(
            () ->
                sequenceNumber > 0
                    ? schemaIdInLog(metadata(), sequenceNumber)
                    : schemaIdOf(table.snapshots(), snapshot -> adds(snapshot, file)))
        .orElseThrow(
            () ->
                new IllegalStateException(
                    ("Cannot tell which field the columns of %s belong to: it has no field ids, two"
                            + " fields have had the name '%s', and the snapshot that added it has"
                            + " expired. Set the table property '%s%s' to the JSON of the schema"
                            + " that the table had then")
                        .formatted(file.location(), reused.get(), RECORD_PREFIX, sequenceNumber)));
  }

  private static Optional<Integer> schemaIdOf(
      Iterable<Snapshot> snapshots, Predicate<Snapshot> wanted) {
    return stream(snapshots).filter(wanted).findFirst().map(Snapshot::schemaId);
  }

  private static Predicate<Snapshot> numbered(long sequenceNumber) {
    return snapshot -> sequenceNumber > 0 && snapshot.sequenceNumber() == sequenceNumber;
  }

  @SuppressWarnings("deprecation") // Its successor is not in every tested Iceberg.
  private boolean adds(Snapshot snapshot, ContentFile<?> file) {
    return stream(snapshot.addedDataFiles(table.io()))
        .anyMatch(added -> added.location().equals(file.location()));
  }

  /**
   * Goes back to the oldest metadata file that is left from after a snapshot, which may list it.
   */
  private Optional<Integer> schemaIdInLog(TableMetadata metadata, long sequenceNumber) {
    return metadata.previousFiles().stream()
        .flatMap(previous -> readIfLeft(previous.file()))
        .filter(older -> older.lastSequenceNumber() >= sequenceNumber)
        .findFirst()
        .flatMap(
            older ->
                schemaIdOf(older.snapshots(), numbered(sequenceNumber))
                    .or(() -> schemaIdInLog(older, sequenceNumber)));
  }

  private Stream<TableMetadata> readIfLeft(String location) {
    try {
      return Stream.of(TableMetadataParser.read(table.io(), location));
    } catch (NotFoundException e) {
      return Stream.empty();
    }
  }

  private TableMetadata metadata() {
    return ((HasTableOperations) table).operations().current();
  }

  private static <T> Stream<T> stream(Iterable<T> items) {
    return StreamSupport.stream(items.spliterator(), false);
  }
}
