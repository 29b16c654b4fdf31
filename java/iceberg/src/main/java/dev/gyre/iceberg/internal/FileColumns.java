package dev.gyre.iceberg.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gyre.DType;
import dev.gyre.VortexFile;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.mapping.MappedField;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/**
 * Finds Iceberg's fields among a file's columns, at one level of nesting.
 *
 * @param ids the field id for each name that the file may use
 * @param letterCase how to treat a column whose name differs from those in letter case
 */
record FileColumns(MappedFields ids, LetterCase letterCase) {
  /** The key of the user metadata that holds the write schema, as Iceberg's JSON. */
  static final String SCHEMA_KEY = "iceberg.schema";

  /** What letter case means in a column's name. */
  enum LetterCase {
    /** The names are those of the file's own schema. */
    EXACT,
    /** Another spelling will do, unless the name is some field's exact one. */
    PREFERRED,
    /** As {@link #PREFERRED}, and two spellings in one struct are an error. */
    IGNORED
  }

  /** Starts at the top of a file: by its stored schema, else the table's mapping, else by name. */
  static FileColumns of(
      VortexFile file, Schema expected, @Nullable NameMapping mapping, boolean caseSensitive) {
    Optional<Schema> stored = storedSchema(file);
    if (stored.isPresent()) {
      return new FileColumns(MappingUtil.create(stored.get()).asMappedFields(), LetterCase.EXACT);
    }
    return new FileColumns(
        (mapping != null ? mapping : MappingUtil.create(expected)).asMappedFields(),
        caseSensitive ? LetterCase.PREFERRED : LetterCase.IGNORED);
  }

  /** Returns the schema that a file was written with, if Iceberg wrote it. */
  static Optional<Schema> storedSchema(VortexFile file) {
    return file.metadata(SCHEMA_KEY).map(json -> SchemaParser.fromJson(new String(json, UTF_8)));
  }

  /** Descends into a field of a struct. */
  FileColumns inside(Types.NestedField field) {
    return descend(ids.field(field.fieldId()));
  }

  /** Descends into a list's {@code element} or a map's {@code key} or {@code value}. */
  FileColumns inside(String part) {
    Integer id = ids.id(part);
    return descend(id == null ? null : ids.field(id));
  }

  private FileColumns descend(@Nullable MappedField field) {
    MappedFields nested = field == null ? null : field.nestedMapping();
    return new FileColumns(nested == null ? MappedFields.of(List.of()) : nested, letterCase);
  }

  /** Returns, for each expected field, its position in the stored struct or -1. */
  int[] positions(List<Types.NestedField> expected, DType.Struct stored) {
    List<String> names = stored.fields().stream().map(DType.Field::name).toList();
    Map<String, List<Integer>> spellings =
        IntStream.range(0, names.size())
            .boxed()
            .collect(Collectors.groupingBy(position -> fold(names.get(position))));
    return expected.stream().mapToInt(field -> position(field, names, spellings)).toArray();
  }

  private int position(
      Types.NestedField field, List<String> names, Map<String, List<Integer>> spellings) {
    MappedField mapped = ids.field(field.fieldId());
    if (mapped == null) {
      return -1;
    }
    List<Integer> similar =
        mapped.names().stream()
            .flatMap(name -> spellings.getOrDefault(fold(name), List.of()).stream())
            .distinct()
            .toList();
    List<Integer> found =
        similar.stream().filter(position -> mapped.names().contains(names.get(position))).toList();
    if (letterCase == LetterCase.IGNORED || found.isEmpty()) {
      found =
          similar.stream()
              .filter(
                  position ->
                      mapped.names().contains(names.get(position))
                          || ids.id(names.get(position)) == null)
              .toList();
    }
    if (found.size() > 1) {
      throw new IllegalArgumentException(
          "The field '%s' matches several of the file's columns: %s"
              .formatted(field.name(), found.stream().map(names::get).toList()));
    }
    return found.isEmpty() ? -1 : found.get(0);
  }

  private String fold(String name) {
    return letterCase == LetterCase.EXACT ? name : name.toLowerCase(Locale.ROOT);
  }
}
