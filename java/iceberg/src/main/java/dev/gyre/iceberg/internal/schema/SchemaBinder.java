package dev.gyre.iceberg.internal.schema;

import dev.gyre.Constant;
import dev.gyre.DType;
import dev.gyre.Literal;
import dev.gyre.ReadField;
import dev.gyre.ReadSchema;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Turns Iceberg's schemas into the read schema for one file, under the same names. */
public final class SchemaBinder {
  private final FileColumns columns;
  private final Map<Integer, ?> constants;
  private final ValueForm form;

  /** Takes partition values and metadata by field id, in the engine's form. */
  public SchemaBinder(FileColumns columns, Map<Integer, ?> constants, ValueForm form) {
    if (!(columns.file().schema() instanceof DType.Struct)) {
      throw new IllegalArgumentException(
          "An Iceberg file must hold a struct of columns, but this one holds "
              + columns.file().schema());
    }
    this.columns = columns;
    this.constants = constants;
    this.form = form;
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
        collect(parts(field), path, byPath, byId);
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
        if (field.isRequired() && field.initialDefault() == null && supplied(field) == null) {
          throw new IllegalArgumentException("Missing required field: " + field.name());
        }
      } else if (field.type().isNestedType() && !(stored instanceof DType.Null)) {
        check(schema, parts(field), types);
      } else if (!VortexTypes.isReadableAs(stored, field.type())) {
        throw new IllegalArgumentException(
            "The file's column '%s' holds %s, which cannot be read as Iceberg's %s"
                .formatted(schema.findColumnName(field.fieldId()), stored, field.type()));
      }
    }
  }

  private static List<Types.NestedField> parts(Types.NestedField field) {
    return field.type().isNestedType() ? field.type().asNestedType().fields() : List.of();
  }

  private ReadSchema request(Schema schema) {
    return ReadSchema.of(schema.columns().stream().map(this::field).toList())
        .withIds(columns.ids())
        .withLetterCase(columns.letterCase());
  }

  /** Returns a field whose values come from Iceberg, and not or not only from the file. */
  private @Nullable ReadField supplied(Types.NestedField field) {
    int id = field.fieldId();
    if (isLineage(id)) {
      // A file that has been given no first row id has no lineage at all.
      return constants.get(MetadataColumns.ROW_ID.fieldId()) != null
              && constants.get(id) instanceof Long base
          ? ReadField.inherited(field.name(), base, id == MetadataColumns.ROW_ID.fieldId())
              .withId(id)
          : constant(field, Constant.NULL);
    } else if (constants.containsKey(id)) {
      Object value = constants.get(id);
      return constant(
          field, value == null ? Constant.NULL : form.toConstant().apply(field.type(), value));
    } else if (id == MetadataColumns.ROW_POSITION.fieldId()) {
      return ReadField.position(field.name());
    } else if (id == MetadataColumns.IS_DELETED.fieldId()) {
      return constant(field, Constant.of(Literal.of(false)));
    }
    return null;
  }

  /** Whether a field is of row lineage, for which a constant is only what rows inherit from. */
  public static boolean isLineage(int fieldId) {
    return fieldId == MetadataColumns.ROW_ID.fieldId()
        || fieldId == MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER.fieldId();
  }

  private ReadField constant(Types.NestedField field, Constant value) {
    return ReadField.constant(field.name(), stored(field).type(), value);
  }

  private ReadField field(Types.NestedField field) {
    ReadField supplied = supplied(field);
    return supplied != null
        ? supplied
        : stored(field)
            .withId(field.fieldId())
            .withDefault(form.constant(field.type(), field.initialDefault()));
  }

  private ReadField stored(Types.NestedField field) {
    String name = field.name();
    List<Types.NestedField> parts = parts(field);
    return switch (field.type().typeId()) {
      case STRUCT -> ReadField.struct(name, parts.stream().map(this::field).toList());
      case LIST -> ReadField.list(name, stored(parts.get(0)));
      case MAP -> ReadField.map(name, stored(parts.get(0)), stored(parts.get(1)));
      default -> ReadField.stored(name, leafType(field.type()).asNullable());
    };
  }

  private DType leafType(Type type) {
    boolean isText = form.uuidsAsText() && type.typeId() == Type.TypeID.UUID;
    return isText ? DType.utf8() : VortexTypes.of(type);
  }
}
