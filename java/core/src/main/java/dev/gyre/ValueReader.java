package dev.gyre;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Turns one value of a vector into an object, as {@link Vector#getObject(int)} documents. */
final class ValueReader {
  private ValueReader() {}

  static @Nullable Object read(Vector vector, int row) {
    if (vector.isNull(row)) {
      return null;
    }
    if (vector.type() instanceof DType.Extension extension) {
      if (vector.custom != null) {
        Object stored = stored(vector, row);
        return stored == null ? null : vector.custom.decode(extension, stored);
      }
      if (extension.id().equals(DType.Extension.UUID)) {
        ByteBuffer bytes = ByteBuffer.wrap(vector.child(0).bytes(), vector.start(row), 16);
        return new UUID(bytes.getLong(), bytes.getLong());
      }
      if (extension.timeUnit().isPresent()) {
        return temporal(extension, vector, row);
      }
    }
    return stored(vector, row);
  }

  private static @Nullable Object stored(Vector vector, int row) {
    DType storage = vector.type().storage();
    return switch (ArrayForm.of(storage)) {
      case NULL -> null;
      case BITS -> vector.getBoolean(row);
      case STRINGS -> storage instanceof DType.Utf8 ? vector.getString(row) : vector.getBytes(row);
      case STRUCT -> struct(vector, row);
      case LIST, FIXED_LIST ->
          storage instanceof DType.MapOf ? map(vector, row) : list(vector, row);
      case UNION -> read(vector.child(vector.getMember(row)), row);
      default ->
          storage instanceof DType.Primitive primitive
              ? number(primitive.type(), vector, row)
              : vector.getDecimal(row);
    };
  }

  private static Object number(PrimitiveType type, Vector vector, int row) {
    return switch (type) {
      case I8 -> vector.getByte(row);
      case I16 -> vector.getShort(row);
      case I32 -> vector.getInt(row);
      case I64 -> vector.getLong(row);
      case U8 -> (short) Byte.toUnsignedInt(vector.getByte(row));
      case U16 -> Short.toUnsignedInt(vector.getShort(row));
      case U32 -> Integer.toUnsignedLong(vector.getInt(row));
      case U64 -> new BigInteger(Long.toUnsignedString(vector.getLong(row)));
      case F16 -> vector.getHalf(row);
      case F32 -> vector.getFloat(row);
      case F64 -> vector.getDouble(row);
    };
  }

  private static Object temporal(DType.Extension type, Vector vector, int row) {
    TimeUnit unit = type.timeUnit().orElseThrow();
    long count = ArrayForm.of(type) == ArrayForm.INTS ? vector.getInt(row) : vector.getLong(row);
    if (type.id().equals(DType.Extension.DATE)) {
      return LocalDate.ofEpochDay(Math.floorDiv(count, TimeUnit.DAYS.nanos() / unit.nanos()));
    }
    if (type.id().equals(DType.Extension.TIME)) {
      return LocalTime.ofNanoOfDay(Math.multiplyExact(count, unit.nanos()));
    }
    Instant instant = Temporals.instant(count, unit);
    return type.timeZone().isPresent() ? instant : LocalDateTime.ofInstant(instant, ZoneOffset.UTC);
  }

  private static Object list(Vector vector, int row) {
    Vector elements = vector.child(0);
    int size = vector.end(row) - vector.start(row);
    if (elements.type().equals(DType.f32())) {
      float[] floats = new float[size];
      vector.copyFloats(row, floats, 0);
      return floats;
    }
    List<@Nullable Object> list = new ArrayList<>(size);
    for (int i = vector.start(row); i < vector.end(row); i++) {
      list.add(read(elements, i));
    }
    return list;
  }

  private static Object map(Vector vector, int row) {
    Vector entries = vector.child(0);
    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
    for (int i = vector.start(row); i < vector.end(row); i++) {
      putOnce(map, read(entries.child(0), i), read(entries.child(1), i));
    }
    return map;
  }

  private static Object struct(Vector vector, int row) {
    List<DType.Field> fields = ArrayForm.children(vector.type());
    Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
    for (int i = 0; i < fields.size(); i++) {
      putOnce(map, fields.get(i).name(), read(vector.child(i), row));
    }
    return map;
  }

  private static void putOnce(
      Map<@Nullable Object, @Nullable Object> map, @Nullable Object key, @Nullable Object value) {
    if (map.containsKey(key)) {
      throw new UnsupportedFeatureException(
          "A Map cannot hold the key '" + key + "' twice; read this value through Vector.child");
    }
    map.put(key, value);
  }
}
