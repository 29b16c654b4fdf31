package dev.gyre.iceberg.internal.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gyre.FieldId;
import dev.gyre.ReadSchema;
import dev.gyre.VortexFile;
import java.util.List;
import java.util.Optional;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.mapping.MappedFields;
import org.apache.iceberg.mapping.MappingUtil;
import org.apache.iceberg.mapping.NameMapping;
import org.jspecify.annotations.Nullable;

/**
 * Which of Iceberg's fields the names in one file stand for.
 *
 * @param ids the field id for each name that the file may use
 * @param letterCase how to treat a column whose name differs from those in letter case
 */
public record FileColumns(VortexFile file, List<FieldId> ids, ReadSchema.LetterCase letterCase) {
  /** The key of the user metadata that holds the write schema, as Iceberg's JSON. */
  public static final String SCHEMA_KEY = "iceberg.schema";

  /** Goes by the file's stored schema, else by the mapping, else by the names in {@code schema}. */
  public static FileColumns of(
      VortexFile file, Schema schema, @Nullable NameMapping mapping, boolean caseSensitive) {
    Optional<Schema> stored = storedSchema(file);
    if (stored.isPresent()) {
      MappedFields own = MappingUtil.create(stored.get()).asMappedFields();
      return new FileColumns(file, ids(own), ReadSchema.LetterCase.EXACT);
    }
    return new FileColumns(
        file,
        ids((mapping != null ? mapping : MappingUtil.create(schema)).asMappedFields()),
        caseSensitive ? ReadSchema.LetterCase.PREFERRED : ReadSchema.LetterCase.IGNORED);
  }

  /** Returns the schema that a file was written with, if Iceberg wrote it. */
  public static Optional<Schema> storedSchema(VortexFile file) {
    return file.metadata(SCHEMA_KEY).map(json -> SchemaParser.fromJson(new String(json, UTF_8)));
  }

  private static List<FieldId> ids(@Nullable MappedFields mapped) {
    return mapped == null
        ? List.of()
        : mapped.fields().stream()
            .filter(field -> field.id() != null)
            .map(f -> new FieldId(f.id(), List.copyOf(f.names()), ids(f.nestedMapping())))
            .toList();
  }
}
