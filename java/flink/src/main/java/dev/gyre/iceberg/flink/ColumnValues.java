package dev.gyre.iceberg.flink;

import dev.gyre.Vector;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.flink.table.data.DecimalData;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.types.logical.utils.LogicalTypeUtils;
import org.apache.flink.types.variant.BinaryVariant;
import org.apache.iceberg.flink.FlinkSchemaUtil;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.jspecify.annotations.Nullable;

/** Makes Flink's objects from the vectors of a scan. They stay valid after their batch. */
final class ColumnValues {
  /** Gives the values of one vector that are not null. */
  interface Getter {
    Object get(int row);
  }

  /** Flink holds a time in milliseconds. */
  record Times(Vector micros) implements Getter {
    int millis(int row) {
      return (int) Math.floorDiv(micros.getLong(row), 1000L);
    }

    @Override
    public Object get(int row) {
      return millis(row);
    }
  }

  private final List<StringValues> strings = new ArrayList<>();

  /** Takes in the vectors' new rows. */
  void load() {
    strings.forEach(StringValues::load);
  }

  Getter[] fields(Types.StructType type, Vector struct) {
    Getter[] fields = new Getter[type.fields().size()];
    Arrays.setAll(fields, i -> getter(type.fields().get(i).type(), struct.child(i)));
    return fields;
  }

  static Getter struct(Vector vector, Getter[] fields) {
    return row -> {
      GenericRowData struct = new GenericRowData(fields.length);
      for (int i = 0; i < fields.length; i++) {
        struct.setField(i, orNull(vector.child(i), fields[i], row));
      }
      return struct;
    };
  }

  private static @Nullable Object orNull(Vector vector, Getter getter, int row) {
    return vector.isNull(row) ? null : getter.get(row);
  }

  private Getter getter(Type type, Vector vector) {
    return switch (type.typeId()) {
      case UNKNOWN ->
          row -> {
            throw new IllegalStateException("A value of type unknown is always null");
          };
      case BOOLEAN -> vector::getBoolean;
      case INTEGER, DATE -> vector::getInt;
      case LONG -> vector::getLong;
      case FLOAT -> vector::getFloat;
      case DOUBLE -> vector::getDouble;
      case DECIMAL -> decimal((Types.DecimalType) type, vector);
      case TIME -> new Times(vector);
      case TIMESTAMP -> row -> Timestamps.fromMicros(vector.getLong(row));
      case TIMESTAMP_NANO -> row -> Timestamps.fromNanos(vector.getLong(row));
      case STRING -> {
        StringValues values = new StringValues(vector);
        strings.add(values);
        yield values;
      }
      case UUID ->
          row -> Arrays.copyOfRange(vector.child(0).bytes(), vector.start(row), vector.end(row));
      case FIXED, BINARY, GEOMETRY, GEOGRAPHY -> vector::getBytes;
      case VARIANT ->
          row -> new BinaryVariant(vector.child(1).getBytes(row), vector.child(0).getBytes(row));
      case STRUCT -> struct(vector, fields(type.asStructType(), vector));
      case LIST -> list(type.asListType().elementType(), vector);
      case MAP -> map(type.asMapType(), vector);
    };
  }

  private static Getter decimal(Types.DecimalType type, Vector vector) {
    int precision = type.precision();
    int scale = type.scale();
    return DecimalData.isCompact(precision)
        ? row -> DecimalData.fromUnscaledLong(vector.getLong(row), precision, scale)
        : row -> DecimalData.fromBigDecimal(vector.getDecimal(row), precision, scale);
  }

  private Getter list(Type elementType, Vector vector) {
    Vector elements = vector.child(0);
    Getter element = getter(elementType, elements);
    Class<?> elementClass =
        LogicalTypeUtils.toInternalConversionClass(FlinkSchemaUtil.convert(elementType));
    Getter boxed =
        row -> {
          int start = vector.start(row);
          // Flink's converters cast the array to one of the elements' class.
          @Nullable Object[] array =
              (Object[]) Array.newInstance(elementClass, vector.end(row) - start);
          for (int i = 0; i < array.length; i++) {
            array[i] = orNull(elements, element, start + i);
          }
          return new GenericArrayData(array);
        };
    Getter unboxed =
        switch (elementType.typeId()) {
          case INTEGER ->
              row ->
                  new GenericArrayData(
                      Arrays.copyOfRange(elements.ints(), vector.start(row), vector.end(row)));
          case LONG ->
              row ->
                  new GenericArrayData(
                      Arrays.copyOfRange(elements.longs(), vector.start(row), vector.end(row)));
          case FLOAT ->
              row ->
                  new GenericArrayData(
                      Arrays.copyOfRange(elements.floats(), vector.start(row), vector.end(row)));
          case DOUBLE ->
              row ->
                  new GenericArrayData(
                      Arrays.copyOfRange(elements.doubles(), vector.start(row), vector.end(row)));
          default -> boxed;
        };
    return row -> (elements.hasNulls() ? boxed : unboxed).get(row);
  }

  private Getter map(Types.MapType type, Vector vector) {
    Vector entries = vector.child(0);
    Getter key = getter(type.keyType(), entries.child(0));
    Getter value = getter(type.valueType(), entries.child(1));
    return row -> {
      Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
      for (int i = vector.start(row); i < vector.end(row); i++) {
        map.put(orNull(entries.child(0), key, i), orNull(entries.child(1), value, i));
      }
      return new GenericMapData(map);
    };
  }
}
