package dev.gyre.iceberg.internal.schema;

import dev.gyre.DType;
import dev.gyre.ReadSchema;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types;

/** Turns Iceberg's schemas into the read schema for one file, under the same names. */
public final class SchemaBinder {
  private final FileColumns columns;
  private final ReadFields readFields;

  /** Takes partition values and metadata by field id, in the engine's form. */
  public SchemaBinder(FileColumns columns, Map<Integer, ?> constants, ValueForm form) {
    if (!(columns.file().schema() instanceof DType.Struct)) {
      throw new IllegalArgumentException(
          "An Iceberg file must hold a struct of columns, but this one holds "
              + columns.file().schema());
    }
    this.columns = columns;
    readFields = new ReadFields(constants, form);
  }

  /**
   * Returns the schema that hands over {@code output}, and lets filters test {@code tested} too.
   * Every type in it is nullable.
   *
   * @throws IllegalArgumentException if the file does not fit either by Iceberg's rules
   */
  public ReadSchema bind(Schema output, Schema tested) {
    return checked(output).withTested(checked(tested).fields());
  }

  /** As {@link #bind(Schema, Schema)}, for filters that test only what is handed over. */
  public ReadSchema bind(Schema output) {
    return checked(output);
  }

  /** Returns, by id, the stored type of each field of a schema that is read from the file. */
  public Map<Integer, DType> storedTypes(Schema schema) {
    return storedTypes(schema, request(schema));
  }

  private Map<Integer, DType> storedTypes(Schema schema, ReadSchema request) {
    Map<Integer, DType> byId = new HashMap<>();
    if (!schema.columns().isEmpty()) {
      collect(schema.columns(), List.of(), columns.file().storedTypes(request), byId);
    }
    return byId;
  }

  private static void collect(
      List<Types.NestedField> fields,
      List<String> above,
      Map<List<String>, DType> byPath,
      Map<Integer, DType> byId) {
    for (Types.NestedField field : fields) {
      List<String> path = Stream.concat(above.stream(), Stream.of(field.name())).toList();
      DType stored = byPath.get(path);
      if (stored != null) {
        byId.put(field.fieldId(), stored);
        collect(ReadFields.parts(field), path, byPath, byId);
      }
    }
  }

  private ReadSchema checked(Schema schema) {
    ReadSchema request = request(schema);
    check(schema, schema.columns(), storedTypes(schema, request));
    return request;
  }

  /** A scan converts more than Iceberg allows, such as nanoseconds to microseconds. */
  private void check(Schema schema, List<Types.NestedField> fields, Map<Integer, DType> types) {
    for (Types.NestedField field : fields) {
      DType stored = types.get(field.fieldId());
      if (stored == null) {
        if (field.isRequired()
            && field.initialDefault() == null
            && readFields.supplied(field) == null) {
          throw new IllegalArgumentException("Missing required field: " + field.name());
        }
      } else if (field.type().isNestedType() && !(stored instanceof DType.Null)) {
        check(schema, ReadFields.parts(field), types);
      } else if (!VortexTypes.isReadableAs(stored, field.type())) {
        throw new IllegalArgumentException(
            "The file's column '%s' holds %s, which cannot be read as Iceberg's %s"
                .formatted(schema.findColumnName(field.fieldId()), stored, field.type()));
      }
    }
  }

  private ReadSchema request(Schema schema) {
    return readFields.of(schema).withIds(columns.ids()).withLetterCase(columns.letterCase());
  }

  /** Whether a field is of row lineage, for which a constant is only what rows inherit from. */
  public static boolean isLineage(int fieldId) {
    return fieldId == MetadataColumns.ROW_ID.fieldId()
        || fieldId == MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.fieldId();
  }
}
