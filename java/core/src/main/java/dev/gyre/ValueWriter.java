package dev.gyre;

import static dev.gyre.Checks.argument;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Appends one object to a builder, and refuses any that it would have to change to fit. */
final class ValueWriter {
  private ValueWriter() {}

  static void write(ColumnBuilder column, @Nullable Object value) {
    if (value == null) {
      column.appendNull();
    } else if (column.custom != null) {
      stored(column, column.type().storage(), encode(column.custom, column, value));
    } else if (column.type() instanceof DType.Extension type && type.timeUnit().isPresent()) {
      temporal(column, type, value);
    } else if (column.type() instanceof DType.Extension type
        && type.id().equals(DType.Extension.UUID)) {
      UUID uuid = as(UUID.class, column, value);
      ByteBuffer bytes = ByteBuffer.allocate(16);
      bytes.putLong(uuid.getMostSignificantBits()).putLong(uuid.getLeastSignificantBits());
      column.child(0).appendAll(bytes.array(), 0, 16);
      column.endList();
    } else {
      stored(column, column.type().storage(), value);
    }
  }

  private static <T> Object encode(ExtensionType<T> custom, ColumnBuilder column, Object value) {
    return custom.encode((DType.Extension) column.type(), as(custom.valueClass(), column, value));
  }

  private static void stored(ColumnBuilder column, DType storage, Object value) {
    if (storage instanceof DType.Primitive primitive) {
      number(column, primitive.type(), value);
    } else if (storage instanceof DType.Bool) {
      column.appendBoolean(as(Boolean.class, column, value));
    } else if (storage instanceof DType.Decimal) {
      column.appendDecimal(as(BigDecimal.class, column, value));
    } else if (storage instanceof DType.Utf8) {
      column.appendString(as(CharSequence.class, column, value).toString());
    } else if (storage instanceof DType.Binary) {
      byte[] bytes = as(byte[].class, column, value);
      column.appendBytes(bytes, 0, bytes.length);
    } else if (storage instanceof DType.MapOf) {
      Map<?, ?> map = as(Map.class, column, value);
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        write(column.child(0).child(0), entry.getKey());
        write(column.child(0).child(1), entry.getValue());
      }
      column.endList();
    } else if (storage instanceof DType.Union union) {
      Map.Entry<?, ?> choice = as(Map.Entry.class, column, value);
      int member = DType.struct(union.members()).indexOf(String.valueOf(choice.getKey()));
      argument(member >= 0, "%s has no member '%s'", column, choice.getKey());
      write(column.child(member), choice.getValue());
      column.endUnion(member);
    } else if (ArrayForm.of(storage) == ArrayForm.STRUCT) {
      struct(column, value);
    } else if (storage instanceof DType.Null) {
      throw unfit(column, value);
    } else {
      list(column, value);
    }
  }

  private static void number(ColumnBuilder column, PrimitiveType type, Object value) {
    if (type.isFloat()) {
      double wide = value instanceof Float single ? single : as(Double.class, column, value);
      if (type == PrimitiveType.F64) {
        column.appendDouble(wide);
        return;
      }
      float narrow = value instanceof Float single ? single : (float) wide;
      if (narrow != wide && !Double.isNaN(wide)) {
        throw unfit(column, value);
      }
      if (type == PrimitiveType.F32) {
        column.appendFloat(narrow);
      } else {
        column.appendShort(HalfFloats.exact(narrow).orElseThrow(() -> unfit(column, value)));
      }
      return;
    }
    BigInteger integer =
        value instanceof Long
                || value instanceof Integer
                || value instanceof Short
                || value instanceof Byte
            ? BigInteger.valueOf(((Number) value).longValue())
            : as(BigInteger.class, column, value);
    int bits = Byte.SIZE * type.byteWidth();
    if (type.isUnsigned()
        ? integer.signum() < 0 || integer.bitLength() > bits
        : integer.bitLength() >= bits) {
      throw unfit(column, value);
    }
    switch (type.byteWidth()) {
      case 1 -> column.appendByte(integer.byteValue());
      case 2 -> column.appendShort(integer.shortValue());
      case 4 -> column.appendInt(integer.intValue());
      default -> column.appendLong(integer.longValue());
    }
  }

  private static void temporal(ColumnBuilder column, DType.Extension type, Object value) {
    TimeUnit unit = type.timeUnit().orElseThrow();
    Instant instant;
    if (type.id().equals(DType.Extension.DATE)) {
      LocalDate date = as(LocalDate.class, column, value);
      if (unit == TimeUnit.DAYS) {
        stored(column, type.storage(), date.toEpochDay());
        return;
      }
      instant = date.atStartOfDay().toInstant(ZoneOffset.UTC);
    } else if (type.id().equals(DType.Extension.TIME)) {
      instant = Instant.EPOCH.plusNanos(as(LocalTime.class, column, value).toNanoOfDay());
    } else if (type.timeZone().isPresent()) {
      instant = as(Instant.class, column, value);
    } else {
      instant = as(LocalDateTime.class, column, value).toInstant(ZoneOffset.UTC);
    }
    long count;
    try {
      count = Temporals.count(instant, unit);
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException(cannotHold(column, value) + ": " + e.getMessage(), e);
    }
    stored(column, type.storage(), count);
  }

  private static void list(ColumnBuilder column, Object value) {
    if (value instanceof float[] floats) {
      column.child(0).appendAll(floats, 0, floats.length);
    } else {
      for (Object element : as(Collection.class, column, value)) {
        write(column.child(0), element);
      }
    }
    column.endList();
  }

  private static void struct(ColumnBuilder column, Object value) {
    List<DType.Field> fields = ArrayForm.children(column.type());
    if (value instanceof List<?> values) {
      argument(
          values.size() == fields.size(),
          "%s needs %s values, not %s",
          column,
          fields.size(),
          values.size());
      for (int i = 0; i < fields.size(); i++) {
        write(column.child(i), values.get(i));
      }
    } else {
      Map<?, ?> values = as(Map.class, column, value);
      int used = 0;
      for (int i = 0; i < fields.size(); i++) {
        used += values.containsKey(fields.get(i).name()) ? 1 : 0;
        write(column.child(i), values.get(fields.get(i).name()));
      }
      argument(used == values.size(), "%s lacks some of the fields %s", column, values.keySet());
    }
    column.endStruct();
  }

  private static <T> T as(Class<T> type, ColumnBuilder column, Object value) {
    if (!type.isInstance(value)) {
      String wanted =
          type == BigInteger.class ? "an integer" : "a value of class " + type.getSimpleName();
      throw new IllegalArgumentException(cannotHold(column, value) + ": it takes " + wanted);
    }
    return type.cast(value);
  }

  private static IllegalArgumentException unfit(ColumnBuilder column, Object value) {
    return new IllegalArgumentException(cannotHold(column, value));
  }

  private static String cannotHold(ColumnBuilder column, Object value) {
    return column + " cannot hold the " + value.getClass().getSimpleName() + " " + value;
  }
}
