package dev.gyre.iceberg.internal.schema;

import dev.gyre.Constant;
import dev.gyre.DType;
import dev.gyre.Literal;
import dev.gyre.ReadField;
import dev.gyre.ReadSchema;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Turns Iceberg's fields into those of a read schema, without looking at any file. */
public final class ReadFields {
  private final Map<Integer, ?> constants;
  private final ValueForm form;

  /** Takes partition values and metadata by field id, in the engine's form. */
  public ReadFields(Map<Integer, ?> constants, ValueForm form) {
    this.constants = constants;
    this.form = form;
  }

  /** Returns the fields under the same names. They are found by id, once a file's ids are added. */
  public ReadSchema of(Schema schema) {
    return ReadSchema.of(schema.columns().stream().map(this::field).toList());
  }

  static List<Types.NestedField> parts(Types.NestedField field) {
    return field.type().isNestedType() ? field.type().asNestedType().fields() : List.of();
  }

  /** Returns a field whose values come from Iceberg, and not or not only from the file. */
  @Nullable ReadField supplied(Types.NestedField field) {
    int id = field.fieldId();
    if (SchemaBinder.isLineage(id)) {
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
