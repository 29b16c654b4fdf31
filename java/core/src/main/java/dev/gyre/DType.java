package dev.gyre;

import static dev.gyre.Checks.argument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A logical type: what values mean, whatever encoding holds them. Immutable.
 *
 * <p>The factories give types that hold no nulls; see {@link #asNullable()}.
 */
public sealed interface DType extends Serializable {

  /** Returns whether a value may be null. */
  boolean nullable();

  /** Returns this type with the given nullability. The null type is always nullable. */
  DType withNullable(boolean nullable);

  /** Returns this type with nulls allowed. */
  default DType asNullable() {
    return withNullable(true);
  }

  /** Returns the type that holds the values: this one, unless it is an extension. */
  default DType storage() {
    return this;
  }

  /** Returns the type whose every value is null. */
  static Null nullType() {
    return new Null();
  }

  /** Returns the type of true and false. */
  static Bool bool() {
    return new Bool(false);
  }

  /** Returns the type of 8-bit signed integers. */
  static Primitive i8() {
    return new Primitive(PrimitiveType.I8, false);
  }

  /** Returns the type of 16-bit signed integers. */
  static Primitive i16() {
    return new Primitive(PrimitiveType.I16, false);
  }

  /** Returns the type of 32-bit signed integers. */
  static Primitive i32() {
    return new Primitive(PrimitiveType.I32, false);
  }

  /** Returns the type of 64-bit signed integers. */
  static Primitive i64() {
    return new Primitive(PrimitiveType.I64, false);
  }

  /** Returns the type of 8-bit unsigned integers. */
  static Primitive u8() {
    return new Primitive(PrimitiveType.U8, false);
  }

  /** Returns the type of 16-bit unsigned integers. */
  static Primitive u16() {
    return new Primitive(PrimitiveType.U16, false);
  }

  /** Returns the type of 32-bit unsigned integers. */
  static Primitive u32() {
    return new Primitive(PrimitiveType.U32, false);
  }

  /** Returns the type of 64-bit unsigned integers. */
  static Primitive u64() {
    return new Primitive(PrimitiveType.U64, false);
  }

  /** Returns the type of 16-bit floating-point numbers. */
  static Primitive f16() {
    return new Primitive(PrimitiveType.F16, false);
  }

  /** Returns the type of 32-bit floating-point numbers. */
  static Primitive f32() {
    return new Primitive(PrimitiveType.F32, false);
  }

  /** Returns the type of 64-bit floating-point numbers. */
  static Primitive f64() {
    return new Primitive(PrimitiveType.F64, false);
  }

  /** Returns the type of text. */
  static Utf8 utf8() {
    return new Utf8(false);
  }

  /** Returns the type of byte strings. */
  static Binary binary() {
    return new Binary(false);
  }

  /** Returns the type of self-describing values. */
  static Variant variant() {
    return new Variant(false);
  }

  /** Returns a decimal type of up to 76 digits. */
  static Decimal decimal(int precision, int scale) {
    return new Decimal(precision, scale, false);
  }

  /** Returns a field of a struct. */
  static Field field(String name, DType type) {
    return new Field(name, type);
  }

  /** Returns a struct type, which is what a table's schema is. */
  static Struct struct(Field... fields) {
    return struct(List.of(fields));
  }

  /** Returns a struct type, which is what a table's schema is. */
  static Struct struct(List<Field> fields) {
    return new Struct(fields, false);
  }

  /** Returns the type of lists of any length. */
  static ListOf list(DType element) {
    return new ListOf(element, false);
  }

  /** Returns the type of lists of one length, such as embeddings. */
  static FixedSizeList fixedSizeList(DType element, int size) {
    return new FixedSizeList(element, size, false);
  }

  /** Returns a map type whose keys are in no particular order. */
  static MapOf map(DType key, DType value) {
    return new MapOf(key, value, false, false);
  }

  /** Returns the type of dates, as days since 1970-01-01. */
  static Extension date() {
    return date(TimeUnit.DAYS);
  }

  /** Returns the type of dates, as days or milliseconds since 1970-01-01. */
  static Extension date(TimeUnit unit) {
    argument(
        unit == TimeUnit.DAYS || unit == TimeUnit.MILLISECONDS,
        "A date counts days or milliseconds, not %s",
        unit);
    return new Extension(
        Extension.DATE, unit == TimeUnit.DAYS ? i32() : i64(), new byte[] {Wire.code(unit)});
  }

  /** Returns the type of times of day, counted from midnight. */
  static Extension time(TimeUnit unit) {
    argument(unit != TimeUnit.DAYS, "A time of day cannot count days");
    boolean narrow = unit == TimeUnit.SECONDS || unit == TimeUnit.MILLISECONDS;
    return new Extension(Extension.TIME, narrow ? i32() : i64(), new byte[] {Wire.code(unit)});
  }

  /** Returns the type of wall-clock readings with no time zone. */
  static Extension timestamp(TimeUnit unit) {
    return timestamp(unit, "");
  }

  /** Returns the type of instants, to be shown in the given zone, such as {@code UTC}. */
  static Extension timestamp(TimeUnit unit, String zone) {
    argument(unit != TimeUnit.DAYS, "A timestamp cannot count days");
    byte[] name = zone.getBytes(UTF_8);
    argument(name.length <= 0xffff, "The time zone's name is too long");
    ByteBuffer metadata = ByteBuffer.allocate(3 + name.length).order(ByteOrder.LITTLE_ENDIAN);
    metadata.put(Wire.code(unit)).putShort((short) name.length).put(name);
    return new Extension(Extension.TIMESTAMP, i64(), metadata.array());
  }

  /** Returns the type of UUIDs, stored as fixed-size lists of 16 bytes. */
  static Extension uuid() {
    return new Extension(Extension.UUID, fixedSizeList(u8(), 16), new byte[0]);
  }

  /** Returns the type of JSON text. */
  static Extension json() {
    return new Extension(Extension.JSON, utf8(), new byte[0]);
  }

  private static String mark(boolean nullable) {
    return nullable ? "?" : "";
  }

  private static String describe(List<Field> fields) {
    return fields.stream().map(Field::toString).collect(joining(", "));
  }

  /** A named member of a struct or a union. */
  record Field(String name, DType type) implements Serializable {
    public Field {
      requireNonNull(name, "name");
      requireNonNull(type, "type");
    }

    @Override
    public String toString() {
      return name + ": " + type;
    }
  }

  /** The type whose every value is null. */
  record Null() implements DType {
    @Override
    public boolean nullable() {
      return true;
    }

    @Override
    public Null withNullable(boolean nullable) {
      return this;
    }

    @Override
    public String toString() {
      return "null";
    }
  }

  /** True or false. */
  record Bool(boolean nullable) implements DType {
    @Override
    public Bool withNullable(boolean nullable) {
      return new Bool(nullable);
    }

    @Override
    public String toString() {
      return "bool" + mark(nullable);
    }
  }

  /** An integer or a floating-point number. */
  record Primitive(PrimitiveType type, boolean nullable) implements DType {
    public Primitive {
      requireNonNull(type, "type");
    }

    @Override
    public Primitive withNullable(boolean nullable) {
      return new Primitive(type, nullable);
    }

    @Override
    public String toString() {
      return type + mark(nullable);
    }
  }

  /** An integer of {@code precision} digits, times ten to the power of {@code -scale}. */
  record Decimal(int precision, int scale, boolean nullable) implements DType {
    public Decimal {
      argument(precision >= 1 && precision <= 76, "Decimal precision %s is not 1 to 76", precision);
      argument(
          scale >= Byte.MIN_VALUE && scale <= precision,
          "Decimal scale %s is not -128 to the precision, %s",
          scale,
          precision);
    }

    /**
     * Returns the size of one value in a {@link Vector}: 8 up to 18 digits, 16 up to 38, else 32.
     */
    public int byteWidth() {
      return precision <= 18 ? 8 : precision <= 38 ? 16 : 32;
    }

    @Override
    public Decimal withNullable(boolean nullable) {
      return new Decimal(precision, scale, nullable);
    }

    @Override
    public String toString() {
      return "decimal(" + precision + ", " + scale + ")" + mark(nullable);
    }
  }

  /** Text. */
  record Utf8(boolean nullable) implements DType {
    @Override
    public Utf8 withNullable(boolean nullable) {
      return new Utf8(nullable);
    }

    @Override
    public String toString() {
      return "utf8" + mark(nullable);
    }
  }

  /** Bytes. */
  record Binary(boolean nullable) implements DType {
    @Override
    public Binary withNullable(boolean nullable) {
      return new Binary(nullable);
    }

    @Override
    public String toString() {
      return "binary" + mark(nullable);
    }
  }

  /** Named fields in order. */
  record Struct(List<Field> fields, boolean nullable) implements DType {
    public Struct {
      fields = List.copyOf(fields);
    }

    /**
     * Returns the position of the field with exactly this name, or -1.
     *
     * @throws IllegalArgumentException if several fields have the name
     */
    public int indexOf(String name) {
      int found = -1;
      for (int i = 0; i < fields.size(); i++) {
        if (fields.get(i).name().equals(name)) {
          argument(found < 0, "Several fields are named '%s'; choose one by position", name);
          found = i;
        }
      }
      return found;
    }

    @Override
    public Struct withNullable(boolean nullable) {
      return new Struct(fields, nullable);
    }

    @Override
    public String toString() {
      return "{" + describe(fields) + "}" + mark(nullable);
    }
  }

  /** A list of any length. */
  record ListOf(DType element, boolean nullable) implements DType {
    public ListOf {
      requireNonNull(element, "element");
    }

    @Override
    public ListOf withNullable(boolean nullable) {
      return new ListOf(element, nullable);
    }

    @Override
    public String toString() {
      return "list(" + element + ")" + mark(nullable);
    }
  }

  /** A list of exactly {@code size} elements. */
  record FixedSizeList(DType element, int size, boolean nullable) implements DType {
    public FixedSizeList {
      requireNonNull(element, "element");
      argument(size >= 0, "A list cannot have %s elements", size);
    }

    @Override
    public FixedSizeList withNullable(boolean nullable) {
      return new FixedSizeList(element, size, nullable);
    }

    @Override
    public String toString() {
      return "list(" + element + ")[" + size + "]" + mark(nullable);
    }
  }

  /** Entries of a key, which is never null, and a value. */
  record MapOf(DType key, DType value, boolean keysSorted, boolean nullable) implements DType {
    public MapOf {
      requireNonNull(value, "value");
      argument(!key.nullable(), "The keys of a map cannot be nullable");
    }

    /** Returns the type of one entry: a struct of {@code key} and {@code value}. */
    public Struct entry() {
      return struct(field("key", key), field("value", value));
    }

    @Override
    public MapOf withNullable(boolean nullable) {
      return new MapOf(key, value, keysSorted, nullable);
    }

    @Override
    public String toString() {
      return "map(" + key + ", " + value + ")" + mark(nullable);
    }
  }

  /** One of several members, chosen row by row by a type id from 0 to 255. */
  record Union(List<Field> members, List<Integer> typeIds, boolean nullable) implements DType {
    public Union {
      members = List.copyOf(members);
      typeIds = List.copyOf(typeIds);
      argument(
          !members.isEmpty()
              && members.size() == typeIds.size()
              && typeIds.stream().filter(id -> id >= 0 && id <= 255).distinct().count()
                  == members.size(),
          "A union needs one distinct type id from 0 to 255 for each member");
    }

    @Override
    public Union withNullable(boolean nullable) {
      return new Union(members, typeIds, nullable);
    }

    @Override
    public String toString() {
      return "union(" + describe(members) + ")" + mark(nullable);
    }
  }

  /** A self-describing value in the Parquet Variant encoding. */
  record Variant(boolean nullable) implements DType {
    @Override
    public Variant withNullable(boolean nullable) {
      return new Variant(nullable);
    }

    @Override
    public String toString() {
      return "variant" + mark(nullable);
    }
  }

  /** A meaning given to a storage type, such as a date held in an integer. */
  final class Extension implements DType {
    public static final String DATE = "vortex.date";
    public static final String TIME = "vortex.time";
    public static final String TIMESTAMP = "vortex.timestamp";
    public static final String UUID = "vortex.uuid";
    public static final String JSON = "vortex.json";

    private static final long serialVersionUID = 1;

    private final String id;
    private final DType storage;
    private final byte[] metadata;

    /** Makes an extension type. The id decides what the metadata bytes mean. */
    public Extension(String id, DType storage, byte[] metadata) {
      this.id = requireNonNull(id, "id");
      this.storage = requireNonNull(storage, "storage");
      this.metadata = metadata.clone();
    }

    /** Returns the name of the extension, such as {@link #DATE}. */
    public String id() {
      return id;
    }

    /** Returns a copy of the metadata. */
    public byte[] metadata() {
      return metadata.clone();
    }

    /** Returns the unit of a date, time or timestamp, and nothing for other extensions. */
    public Optional<TimeUnit> timeUnit() {
      boolean temporal = id.equals(DATE) || id.equals(TIME) || id.equals(TIMESTAMP);
      TimeUnit[] units = TimeUnit.values();
      return temporal && metadata.length > 0 && metadata[0] >= 0 && metadata[0] < units.length
          ? Optional.of(units[metadata[0]])
          : Optional.empty();
    }

    /** Returns the zone of a timestamp that has one. */
    public Optional<String> timeZone() {
      return id.equals(TIMESTAMP) && metadata.length > 3
          ? Optional.of(new String(metadata, 3, metadata.length - 3, UTF_8))
          : Optional.empty();
    }

    /** Returns the type directly below this one, which may be another extension. */
    DType wrapped() {
      return storage;
    }

    @Override
    public DType storage() {
      return storage.storage();
    }

    @Override
    public boolean nullable() {
      return storage.nullable();
    }

    @Override
    public Extension withNullable(boolean nullable) {
      return new Extension(id, storage.withNullable(nullable), metadata);
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Extension that
          && id.equals(that.id)
          && storage.equals(that.storage)
          && Arrays.equals(metadata, that.metadata);
    }

    @Override
    public int hashCode() {
      return Objects.hash(id, storage, Arrays.hashCode(metadata));
    }

    @Override
    public String toString() {
      String unit = timeUnit().map(u -> ", " + u).orElse("");
      return id + "(" + storage + unit + timeZone().map(zone -> ", " + zone).orElse("") + ")";
    }
  }
}
