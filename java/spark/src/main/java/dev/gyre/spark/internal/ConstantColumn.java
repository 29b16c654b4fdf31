package dev.gyre.spark.internal;

import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * A vector that repeats one value. The value is written out for each row, once for all batches,
 * which spares every accessor a test for constants.
 */
final class ConstantColumn {
  private final @Nullable Object value;
  private final VortexColumnVector vector;
  private int capacity = -1;

  ConstantColumn(DataType type, @Nullable Object value) {
    this.value = value;
    this.vector = emptyVector(type);
  }

  VortexColumnVector vector() {
    return vector;
  }

  void resize(int rows) {
    if (rows > capacity) {
      capacity = Math.max(rows, 2 * capacity);
      fill(vector, Collections.<@Nullable Object>nCopies(capacity, value));
    }
    setLength(vector, rows);
  }

  private static void setLength(VortexColumnVector vector, int rows) {
    vector.length = rows;
    boolean repeated =
        vector.dataType() instanceof ArrayType || vector.dataType() instanceof MapType;
    for (VortexColumnVector child : vector.children) {
      setLength(child, repeated ? vector.offsets[rows] : rows);
    }
  }

  private static VortexColumnVector emptyVector(DataType declared) {
    DataType type = SparkTypes.sqlType(declared);
    List<DataType> children = List.of();
    if (type instanceof StructType struct) {
      children = Arrays.stream(struct.fields()).map(field -> field.dataType()).toList();
    } else if (type instanceof ArrayType array) {
      children = List.of(array.elementType());
    } else if (type instanceof MapType map) {
      children = List.of(map.keyType(), map.valueType());
    } else if (SparkShim.isVariant(type)) {
      children = List.of(DataTypes.BinaryType, DataTypes.BinaryType);
    }
    return new VortexColumnVector(
        type,
        children.stream().map(ConstantColumn::emptyVector).toArray(VortexColumnVector[]::new));
  }

  private static void fill(VortexColumnVector vector, List<@Nullable Object> values) {
    long[] validity = new long[Scratch.words(values.size())];
    for (int row = 0; row < values.size(); row++) {
      validity[row >>> 6] |= values.get(row) == null ? 0 : 1L << row;
    }
    vector.validity = values.contains(null) ? validity : null;

    DataType type = vector.dataType();
    if (type instanceof StructType) {
      for (int i = 0; i < vector.children.length; i++) {
        int field = i;
        DataType fieldType = vector.children[field].dataType();
        fill(
            vector.children[field],
            map(values, row -> fieldOf((InternalRow) row, field, fieldType)));
      }
    } else if (type instanceof ArrayType) {
      fillElements(vector, 0, values);
    } else if (type instanceof MapType) {
      fillElements(vector, 0, map(values, entries -> ((MapData) entries).keyArray()));
      fillElements(vector, 1, map(values, entries -> ((MapData) entries).valueArray()));
    } else if (SparkShim.isVariant(type)) {
      fill(vector.children[0], map(values, variant -> SparkShim.variantBytes(variant).value()));
      fill(vector.children[1], map(values, variant -> SparkShim.variantBytes(variant).metadata()));
    } else if (type instanceof StringType || type instanceof BinaryType) {
      fillStrings(vector, values);
    } else if (type instanceof DecimalType decimal) {
      fillDecimals(vector, decimal, values);
    } else {
      fillPrimitives(vector, values);
    }
  }

  private static @Nullable Object fieldOf(InternalRow row, int field, DataType type) {
    return row.isNullAt(field) ? null : row.get(field, type);
  }

  private static List<@Nullable Object> map(
      List<@Nullable Object> values, Function<Object, @Nullable Object> part) {
    List<@Nullable Object> parts = new ArrayList<>(values.size());
    for (Object each : values) {
      parts.add(each == null ? null : part.apply(each));
    }
    return parts;
  }

  private static void fillElements(
      VortexColumnVector vector, int child, List<@Nullable Object> lists) {
    DataType type = vector.children[child].dataType();
    List<@Nullable Object> elements = new ArrayList<>();
    vector.offsets = new int[lists.size() + 1];
    for (int row = 0; row < lists.size(); row++) {
      if (lists.get(row) instanceof ArrayData list) {
        for (int i = 0; i < list.numElements(); i++) {
          elements.add(list.isNullAt(i) ? null : list.get(i, type));
        }
      }
      vector.offsets[row + 1] = elements.size();
    }
    fill(vector.children[child], elements);
  }

  /** A run of one string is one dictionary entry. */
  private static void fillStrings(VortexColumnVector vector, List<@Nullable Object> values) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    int[] codes = new int[values.size()];
    int[] offsets = new int[values.size() + 1];
    int entries = 0;
    Object previous = null;
    for (int row = 0; row < codes.length; row++) {
      Object each = values.get(row);
      if (each != null && each != previous) {
        bytes.writeBytes(each instanceof UTF8String text ? text.getBytes() : (byte[]) each);
        offsets[++entries] = bytes.size();
        previous = each;
      }
      codes[row] = entries - 1;
    }
    vector.codes = codes;
    vector.offsets = offsets;
    vector.bytes = bytes.toByteArray();
  }

  private static void fillDecimals(
      VortexColumnVector vector, DecimalType type, List<@Nullable Object> values) {
    long[] highWords = new long[values.size()];
    vector.longs = new long[values.size()];
    for (int row = 0; row < highWords.length; row++) {
      if (values.get(row) instanceof Decimal decimal) {
        BigInteger unscaled = decimal.toJavaBigDecimal().setScale(type.scale()).unscaledValue();
        vector.longs[row] = unscaled.longValue();
        highWords[row] = unscaled.shiftRight(Long.SIZE).longValue();
      }
    }
    vector.highWords = type.precision() > Decimal.MAX_LONG_DIGITS() ? highWords : null;
    vector.wideScale = type.scale();
  }

  /** Spark copies the slots under nulls too, so even a column of nulls needs its array. */
  private static void fillPrimitives(VortexColumnVector vector, List<@Nullable Object> values) {
    int rows = values.size();
    int width = vector.dataType().defaultSize();
    vector.bits = new long[Scratch.words(rows)];
    vector.bytes = new byte[width == Byte.BYTES ? rows : 0];
    vector.shorts = new short[width == Short.BYTES ? rows : 0];
    vector.ints = new int[width == Integer.BYTES ? rows : 0];
    vector.floats = new float[width == Float.BYTES ? rows : 0];
    vector.longs = new long[width == Long.BYTES ? rows : 0];
    vector.doubles = new double[width == Double.BYTES ? rows : 0];
    for (int row = 0; row < rows; row++) {
      Object each = values.get(row);
      if (each instanceof Boolean flag) {
        vector.bits[row >>> 6] |= flag ? 1L << row : 0;
      } else if (each instanceof Float number) {
        vector.floats[row] = number;
      } else if (each instanceof Double number) {
        vector.doubles[row] = number;
      } else if (each != null) {
        long number = ((Number) each).longValue();
        switch (width) {
          case Byte.BYTES -> vector.bytes[row] = (byte) number;
          case Short.BYTES -> vector.shorts[row] = (short) number;
          case Integer.BYTES -> vector.ints[row] = (int) number;
          default -> vector.longs[row] = number;
        }
      }
    }
  }
}
