package dev.gyre.spark.internal.write;

import dev.gyre.ColumnBuilder;
import dev.gyre.DType;
import dev.gyre.TimeUnit;
import dev.gyre.spark.internal.shim.GeospatialShim;
import dev.gyre.spark.internal.shim.SparkShim;
import dev.gyre.spark.internal.shim.TimeShim;
import dev.gyre.spark.internal.shim.VariantBytes;
import dev.gyre.spark.internal.types.SparkTypes;
import dev.gyre.spark.internal.vector.Scratch;
import java.math.BigInteger;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.expressions.UnsafeMapData;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * Appends one field of Spark's rows, or the elements of its arrays, to a column builder.
 *
 * <p>Nearly all rows are in Spark's unsafe format, where a variable-length value is an offset and a
 * size in one long. Those are read in place, since Spark's getters make an object for each value.
 */
final class FieldWriter {
  /** One class and a switch, as a virtual call for each value would have too many targets. */
  private enum Kind {
    BOOLEAN,
    BYTE,
    BYTE_AS_INT,
    SHORT,
    SHORT_AS_INT,
    INT,
    LONG,
    TIME,
    FLOAT,
    DOUBLE,
    DECIMAL,
    WIDE_DECIMAL,
    STRING,
    BINARY,
    UUID,
    WKB,
    VARIANT,
    STRUCT,
    ARRAY,
    MAP,
    NULL
  }

  /** The commonest ways in which an unsafe row holds a field. Each has a method of its own. */
  enum Slot {
    INT,
    LONG,
    DOUBLE,
    BYTES,
    OTHER
  }

  private final DataType type;
  private final ColumnBuilder builder;
  private final Kind kind;
  private final int ordinal;
  private final FieldWriter[] children;
  private final StructWriter fields;

  private final UnsafeRow struct;
  private final UnsafeArrayData array = new UnsafeArrayData();
  private final UnsafeMapData map = new UnsafeMapData();
  private byte[] copied = {};

  FieldWriter(DataType declared, ColumnBuilder builder, int ordinal) {
    this.type = SparkTypes.sqlType(declared);
    this.builder = builder;
    this.ordinal = ordinal;
    this.kind = kindOf(type, builder);
    this.struct = new UnsafeRow(type instanceof StructType schema ? schema.size() : 0);
    this.fields =
        type instanceof StructType schema
            ? StructWriter.of(schema, (DType.Struct) builder.type(), builder::child)
            : StructWriter.NO_FIELDS;
    if (type instanceof ArrayType list) {
      children = new FieldWriter[] {new FieldWriter(list.elementType(), builder.child(0), 0)};
    } else if (type instanceof MapType entries) {
      children =
          new FieldWriter[] {
            new FieldWriter(entries.keyType(), builder.child(0).child(0), 0),
            new FieldWriter(entries.valueType(), builder.child(0).child(1), 0)
          };
    } else {
      children = new FieldWriter[0];
    }
  }

  private static Kind kindOf(DataType type, ColumnBuilder builder) {
    DType stored = builder.type().withNullable(false);
    DType storage = stored.storage();
    if (type instanceof NullType) {
      return Kind.NULL;
    } else if (type instanceof StructType && stored instanceof DType.Struct) {
      return Kind.STRUCT;
    } else if (type instanceof ArrayType && stored instanceof DType.ListOf) {
      return Kind.ARRAY;
    } else if (type instanceof MapType && stored instanceof DType.MapOf) {
      return Kind.MAP;
    } else if (type instanceof StringType && stored.equals(DType.uuid())) {
      return Kind.UUID;
    } else if (GeospatialShim.srid(type).isPresent() && stored instanceof DType.Binary) {
      return Kind.WKB;
    } else if (type instanceof ByteType && stored.equals(DType.i32())) {
      return Kind.BYTE_AS_INT;
    } else if (type instanceof ShortType && stored.equals(DType.i32())) {
      return Kind.SHORT_AS_INT;
    }
    DType natural = SparkTypes.toVortex(type, false);
    if (!natural.storage().equals(storage)
        || !SparkTypes.timeUnit(natural).equals(SparkTypes.timeUnit(stored))) {
      throw new IllegalArgumentException(builder + " cannot hold Spark's " + type.sql());
    } else if (TimeShim.isTime(type)) {
      return Kind.TIME;
    } else if (storage instanceof DType.Primitive number) {
      return switch (number.type()) {
        case I8 -> Kind.BYTE;
        case I16 -> Kind.SHORT;
        case I32 -> Kind.INT;
        case F32 -> Kind.FLOAT;
        case F64 -> Kind.DOUBLE;
        default -> Kind.LONG;
      };
    } else if (storage instanceof DType.Decimal decimal) {
      return decimal.precision() <= Decimal.MAX_LONG_DIGITS() ? Kind.DECIMAL : Kind.WIDE_DECIMAL;
    } else if (storage instanceof DType.Bool) {
      return Kind.BOOLEAN;
    } else if (storage instanceof DType.Utf8) {
      return Kind.STRING;
    }
    return storage instanceof DType.Binary ? Kind.BINARY : Kind.VARIANT;
  }

  Slot slot() {
    return switch (kind) {
      case INT -> Slot.INT;
      case LONG, DECIMAL -> Slot.LONG;
      case DOUBLE -> Slot.DOUBLE;
      case STRING, BINARY -> Slot.BYTES;
      default -> Slot.OTHER;
    };
  }

  void writeInt(UnsafeRow row) {
    if (row.isNullAt(ordinal)) {
      builder.appendNull();
    } else {
      builder.appendInt(row.getInt(ordinal));
    }
  }

  void writeLong(UnsafeRow row) {
    if (row.isNullAt(ordinal)) {
      builder.appendNull();
    } else {
      builder.appendLong(row.getLong(ordinal));
    }
  }

  void writeDouble(UnsafeRow row) {
    if (row.isNullAt(ordinal)) {
      builder.appendNull();
    } else {
      builder.appendDouble(row.getDouble(ordinal));
    }
  }

  void writeBytes(UnsafeRow row) {
    if (row.isNullAt(ordinal)) {
      builder.appendNull();
    } else {
      long word = row.getLong(ordinal);
      copyTo(builder, row.getBaseObject(), row.getBaseOffset() + offsetIn(word), sizeIn(word));
    }
  }

  void write(InternalRow row) {
    write(row, ordinal);
  }

  private void write(SpecializedGetters from, int index) {
    if (from.isNullAt(index)) {
      builder.appendNull();
      return;
    }
    switch (kind) {
      case BOOLEAN -> builder.appendBoolean(from.getBoolean(index));
      case BYTE -> builder.appendByte(from.getByte(index));
      case BYTE_AS_INT -> builder.appendInt(from.getByte(index));
      case SHORT -> builder.appendShort(from.getShort(index));
      case SHORT_AS_INT -> builder.appendInt(from.getShort(index));
      case INT -> builder.appendInt(from.getInt(index));
      case LONG -> builder.appendLong(from.getLong(index));
      case TIME -> builder.appendLong(from.getLong(index) / TimeUnit.MICROSECONDS.nanos());
      case FLOAT -> builder.appendFloat(from.getFloat(index));
      case DOUBLE -> builder.appendDouble(from.getDouble(index));
      case NULL -> builder.appendNull();
      case UUID -> Uuids.append(from.getUTF8String(index), builder);
      case WKB -> append(GeospatialShim.wkb(from, index, type), builder);
      case DECIMAL, WIDE_DECIMAL, STRING, BINARY, VARIANT, STRUCT, ARRAY, MAP -> {
        if (from instanceof UnsafeRow row) {
          writeUnsafe(row.getBaseObject(), row.getBaseOffset(), row.getLong(index));
        } else if (from instanceof UnsafeArrayData list) {
          writeUnsafe(list.getBaseObject(), list.getBaseOffset(), list.getLong(index));
        } else {
          writeObject(from, index);
        }
      }
    }
  }

  private static long offsetIn(long word) {
    return word >> Integer.SIZE;
  }

  private static int sizeIn(long word) {
    return (int) word;
  }

  private void writeUnsafe(Object base, long baseOffset, long word) {
    long start = baseOffset + offsetIn(word);
    int size = sizeIn(word);
    switch (kind) {
      case DECIMAL -> builder.appendLong(word);
      case WIDE_DECIMAL -> writeWideDecimal(base, start, size);
      case VARIANT -> writeVariant(base, start, size);
      case STRUCT -> {
        struct.pointTo(base, start, size);
        writeStruct(struct);
      }
      case ARRAY -> {
        array.pointTo(base, start, size);
        writeArray(array);
      }
      case MAP -> {
        map.pointTo(base, start, size);
        writeMap(map);
      }
      default -> copyTo(builder, base, start, size);
    }
  }

  private void writeObject(SpecializedGetters from, int index) {
    switch (kind) {
      case STRING -> {
        UTF8String text = from.getUTF8String(index);
        copyTo(builder, text.getBaseObject(), text.getBaseOffset(), text.numBytes());
      }
      case BINARY -> append(from.getBinary(index), builder);
      case VARIANT -> writeVariant(SparkShim.variantBytes(from, index));
      case STRUCT -> writeStruct(from.getStruct(index, struct.numFields()));
      case ARRAY -> writeArray(from.getArray(index));
      case MAP -> writeMap(from.getMap(index));
      default -> {
        DecimalType digits = (DecimalType) type;
        Decimal value = from.getDecimal(index, digits.precision(), digits.scale());
        if (kind == Kind.DECIMAL && value.scale() == digits.scale()) {
          builder.appendLong(value.toUnscaledLong());
        } else {
          builder.appendDecimal(value.toJavaBigDecimal());
        }
      }
    }
  }

  private void copyTo(ColumnBuilder to, Object base, long start, int size) {
    if (base instanceof byte[] bytes) {
      to.appendBytes(bytes, (int) (start - Platform.BYTE_ARRAY_OFFSET), size);
    } else {
      to.appendBytes(copy(base, start, size), 0, size);
    }
  }

  private byte[] copy(Object base, long start, int size) {
    copied = Scratch.fit(copied, size);
    Platform.copyMemory(base, start, copied, Platform.BYTE_ARRAY_OFFSET, size);
    return copied;
  }

  /** The bytes are those of {@link BigInteger#toByteArray()}. */
  private void writeWideDecimal(Object base, long start, int size) {
    long low = Platform.getByte(base, start);
    long high = low >> 63;
    for (int i = 1; i < size; i++) {
      high = high << Byte.SIZE | low >>> (Long.SIZE - Byte.SIZE);
      low = low << Byte.SIZE | (Platform.getByte(base, start + i) & 0xff);
    }
    builder.appendUnscaled(high, low);
  }

  /** The bytes are the size of the value, the value, and the metadata. */
  private void writeVariant(Object base, long start, int size) {
    int valueSize = Platform.getInt(base, start);
    long value = start + Integer.BYTES;
    copyTo(builder.child(0), base, value + valueSize, size - Integer.BYTES - valueSize);
    copyTo(builder.child(1), base, value, valueSize);
    builder.endStruct();
  }

  private void writeVariant(VariantBytes variant) {
    append(variant.metadata(), builder.child(0));
    append(variant.value(), builder.child(1));
    builder.endStruct();
  }

  private static void append(byte[] value, ColumnBuilder to) {
    to.appendBytes(value, 0, value.length);
  }

  private void writeStruct(InternalRow value) {
    fields.write(value);
    builder.endStruct();
  }

  private void writeArray(ArrayData elements) {
    children[0].writeAll(elements);
    builder.endList();
  }

  private void writeMap(MapData entries) {
    children[0].writeAll(entries.keyArray());
    children[1].writeAll(entries.valueArray());
    builder.endList();
  }

  private void writeAll(ArrayData elements) {
    for (int i = 0, count = elements.numElements(); i < count; i++) {
      write(elements, i);
    }
  }
}
