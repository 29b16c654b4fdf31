package dev.gyre.iceberg.spark;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ObjIntConsumer;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.jspecify.annotations.Nullable;

/** Checks the length of {@code fixed(n)} values, which to both Spark and Vortex are any binary. */
final class FixedLengths {
  private interface Check extends ObjIntConsumer<SpecializedGetters> {}

  private final Schema schema;

  private FixedLengths(Schema schema) {
    this.schema = schema;
  }

  /** Returns the check for a row, or null if the schema has nothing to check. */
  static @Nullable Consumer<InternalRow> check(Schema schema) {
    return hasFixed(schema.asStruct()) ? new FixedLengths(schema).fields(schema.asStruct()) : null;
  }

  private static boolean hasFixed(Type type) {
    return TypeUtil.find(type, part -> part.typeId() == Type.TypeID.FIXED) != null;
  }

  private Consumer<InternalRow> fields(Types.StructType struct) {
    List<Check> checks = new ArrayList<>();
    struct.fields().forEach(field -> checks.add(of(field)));
    return row -> {
      for (int i = 0; i < checks.size(); i++) {
        checks.get(i).accept(row, i);
      }
    };
  }

  private Consumer<ArrayData> elements(Types.NestedField element) {
    Check check = of(element);
    return array -> {
      for (int i = 0; i < array.numElements(); i++) {
        check.accept(array, i);
      }
    };
  }

  private Check of(Types.NestedField field) {
    if (!hasFixed(field.type())) {
      return (from, index) -> {};
    }
    Check present = present(field);
    return (from, index) -> {
      if (!from.isNullAt(index)) {
        present.accept(from, index);
      }
    };
  }

  private Check present(Types.NestedField field) {
    if (field.type() instanceof Types.StructType struct) {
      Consumer<InternalRow> fields = fields(struct);
      return (from, index) -> fields.accept(from.getStruct(index, struct.fields().size()));
    } else if (field.type() instanceof Types.ListType list) {
      Consumer<ArrayData> elements = elements(list.fields().get(0));
      return (from, index) -> elements.accept(from.getArray(index));
    } else if (field.type() instanceof Types.MapType map) {
      Consumer<ArrayData> keys = elements(map.fields().get(0));
      Consumer<ArrayData> values = elements(map.fields().get(1));
      return (from, index) -> {
        keys.accept(from.getMap(index).keyArray());
        values.accept(from.getMap(index).valueArray());
      };
    }
    return (from, index) -> {
      int length = from.getBinary(index).length;
      if (length != ((Types.FixedType) field.type()).length()) {
        throw new IllegalArgumentException(
            "Column '%s' is Iceberg's %s, and cannot hold %s bytes"
                .formatted(schema.findColumnName(field.fieldId()), field.type(), length));
      }
    };
  }
}
