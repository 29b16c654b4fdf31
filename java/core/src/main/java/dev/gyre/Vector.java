package dev.gyre;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The values of one column of a {@link Batch}, in Java arrays. A scan refills the same vector for
 * each batch. It never points to native memory, so it is safe to read after the scan is closed.
 *
 * <p>The primitive accessors do not check for nulls, and the value under one is arbitrary. The
 * accessor of another type throws {@link IllegalStateException}. The backing arrays may be longer
 * than {@link #length()}, may be replaced from one batch to the next, and must not be written to.
 *
 * <table>
 *   <caption>Where the values are</caption>
 *   <tr><th>Type<th>Accessor<th>Backing arrays
 *   <tr><td>bool<td>{@link #getBoolean}<td>{@link #bits}
 *   <tr><td>i8, u8<td>{@link #getByte}<td>{@link #bytes}
 *   <tr><td>i16, u16, the bits of f16<td>{@link #getShort}<td>{@link #shorts}
 *   <tr><td>i32, u32<td>{@link #getInt}<td>{@link #ints}
 *   <tr><td>i64, u64, unscaled decimals up to 18 digits<td>{@link #getLong}<td>{@link #longs}
 *   <tr><td>f32<td>{@link #getFloat}<td>{@link #floats}
 *   <tr><td>f64<td>{@link #getDouble}<td>{@link #doubles}
 *   <tr><td>wider decimals<td>{@link #getDecimal}<td>{@link #bytes}: 16 or 32 each, little-endian
 *   <tr><td>utf8, binary<td>{@link #getString}, {@link #getBytes}
 *       <td>{@link #offsets} into {@link #bytes}, or {@link #codes} into {@link #dictionary}
 *   <tr><td>struct<td>{@link #child}<td>a child for each field
 *   <tr><td>list<td>{@link #start}, {@link #end}<td>{@link #offsets} into child 0
 *   <tr><td>map<td>{@link #start}, {@link #end}<td>the same; child 0 is a struct of key and value
 *   <tr><td>fixed-size list<td>{@link #start}, {@link #end}<td>child 0
 *   <tr><td>union<td>{@link #getMember}<td>type ids in {@link #bytes}; a child for each member, as
 *       long as the union
 *   <tr><td>variant<td>{@link #child}<td>binary children: 0 is the metadata and 1 the value
 *   <tr><td>extension<td>those of its storage<td>those of its storage
 * </table>
 */
public final class Vector {
  final @Nullable ExtensionType<?> custom;
  private final DType type;
  private final ArrayForm form;
  private final int node;
  private final Vector[] children;
  private final @Nullable Vector dictionaryValues;

  private int length;
  private long @Nullable [] validity;
  private long[] bits = {};
  private byte[] bytes = {};
  private short[] shorts = {};
  private int[] ints = {};
  private long[] longs = {};
  private float[] floats = {};
  private double[] doubles = {};
  private int[] offsets = {};
  private int[] codes = {};
  private @Nullable Vector dictionary;
  private long dictionaryVersion;

  Vector(DType type, int node, Map<String, ExtensionType<?>> extensions) {
    this(
        type,
        node,
        extensions,
        ArrayForm.of(type) == ArrayForm.STRINGS
            ? new Vector(type, node + 1, extensions, null)
            : null);
  }

  private Vector(
      DType type,
      int node,
      Map<String, ExtensionType<?>> extensions,
      @Nullable Vector dictionaryValues) {
    this.custom = type instanceof DType.Extension extension ? extensions.get(extension.id()) : null;
    this.type = type;
    this.form = ArrayForm.of(type);
    this.node = node;
    this.dictionaryValues = dictionaryValues;
    List<DType.Field> fields = ArrayForm.children(type);
    children = new Vector[fields.size()];
    int next = node + 1;
    for (int i = 0; i < children.length; i++) {
      children[i] = new Vector(fields.get(i).type(), next, extensions);
      next += Transfer.nodes(fields.get(i).type());
    }
  }

  /** Takes over the arrays that the native side has just filled. */
  void load(Transfer from) {
    length = from.length(node);
    validity =
        from.has(node, Transfer.HAS_NULLS) ? from.array(node, Transfer.VALIDITY, bits) : null;
    switch (form) {
      case BITS -> bits = from.array(node, Transfer.VALUES, bits);
      case BYTES, WIDE_DECIMALS, UNION -> bytes = from.array(node, Transfer.VALUES, bytes);
      case SHORTS -> shorts = from.array(node, Transfer.VALUES, shorts);
      case INTS -> ints = from.array(node, Transfer.VALUES, ints);
      case LONGS -> longs = from.array(node, Transfer.VALUES, longs);
      case FLOATS -> floats = from.array(node, Transfer.VALUES, floats);
      case DOUBLES -> doubles = from.array(node, Transfer.VALUES, doubles);
      case LIST -> offsets = from.array(node, Transfer.VALUES, offsets);
      case STRINGS -> loadStrings(from);
      case NULL, STRUCT, FIXED_LIST -> {}
    }
    for (Vector child : children) {
      child.load(from);
    }
  }

  private void loadStrings(Transfer from) {
    dictionary = from.has(node, Transfer.HAS_DICTIONARY) ? dictionaryValues : null;
    if (dictionary == null) {
      offsets = from.array(node, Transfer.VALUES, offsets);
      bytes = from.array(node, Transfer.DATA, bytes);
      return;
    }
    codes = from.array(node, Transfer.VALUES, codes);
    if (from.has(node, Transfer.NEW_DICTIONARY)) {
      dictionary.load(from);
      dictionaryVersion++;
    }
  }

  /** Returns the type of the values. */
  public DType type() {
    return type;
  }

  /** Returns the number of values. */
  public int length() {
    return length;
  }

  /** Returns false if no value is null. */
  public boolean hasNulls() {
    return validity != null;
  }

  /** Counts the nulls. */
  public int nullCount() {
    long[] valid = validity;
    if (valid == null) {
      return 0;
    }
    int count = length;
    for (int word = 0; word < length >>> 6; word++) {
      count -= Long.bitCount(valid[word]);
    }
    return (length & 63) == 0 ? count : count - Long.bitCount(valid[length >>> 6] << -length);
  }

  /** Returns whether the value is null. Says nothing about a struct or list above it. */
  public boolean isNull(int row) {
    long[] valid = validity;
    return valid != null && (valid[row >>> 6] & (1L << row)) == 0;
  }

  /** Returns a bool. */
  public boolean getBoolean(int row) {
    require(ArrayForm.BITS, "getBoolean");
    return (bits[row >>> 6] & (1L << row)) != 0;
  }

  /** Returns an i8, or the bits of a u8. */
  public byte getByte(int row) {
    require(ArrayForm.BYTES, "getByte");
    return bytes[row];
  }

  /** Returns an i16, or the bits of a u16 or an f16. */
  public short getShort(int row) {
    require(ArrayForm.SHORTS, "getShort");
    return shorts[row];
  }

  /** Returns an i32, or the bits of a u32. */
  public int getInt(int row) {
    require(ArrayForm.INTS, "getInt");
    return ints[row];
  }

  /** Returns an i64, the bits of a u64, or the unscaled value of a decimal of up to 18 digits. */
  public long getLong(int row) {
    require(ArrayForm.LONGS, "getLong");
    return longs[row];
  }

  /** Returns an f32. */
  public float getFloat(int row) {
    require(ArrayForm.FLOATS, "getFloat");
    return floats[row];
  }

  /** Returns an f16, widened exactly. */
  public float getHalf(int row) {
    require(ArrayForm.SHORTS, "getHalf");
    return HalfFloats.toFloat(shorts[row]);
  }

  /** Returns an f64. */
  public double getDouble(int row) {
    require(ArrayForm.DOUBLES, "getDouble");
    return doubles[row];
  }

  /** Returns a decimal of any precision. */
  public BigDecimal getDecimal(int row) {
    if (!(type.storage() instanceof DType.Decimal decimal)) {
      throw wrongAccessor("getDecimal");
    }
    if (form == ArrayForm.LONGS) {
      return BigDecimal.valueOf(longs[row], decimal.scale());
    }
    byte[] bigEndian = new byte[decimal.byteWidth()];
    int last = (row + 1) * bigEndian.length - 1;
    for (int i = 0; i < bigEndian.length; i++) {
      bigEndian[i] = bytes[last - i];
    }
    return new BigDecimal(new BigInteger(bigEndian), decimal.scale());
  }

  /** Returns text. */
  public String getString(int row) {
    require(ArrayForm.STRINGS, "getString");
    if (dictionary != null) {
      return dictionary.getString(codes[row]);
    }
    return new String(bytes, offsets[row], offsets[row + 1] - offsets[row], UTF_8);
  }

  /** Returns a copy of a binary value, or of text in UTF-8. */
  public byte[] getBytes(int row) {
    require(ArrayForm.STRINGS, "getBytes");
    if (dictionary != null) {
      return dictionary.getBytes(codes[row]);
    }
    return Arrays.copyOfRange(bytes, offsets[row], offsets[row + 1]);
  }

  /** Puts a binary or text value into the buffer, and returns its length. Allocates nothing. */
  public int copyBytes(int row, ByteBuffer into) {
    require(ArrayForm.STRINGS, "copyBytes");
    if (dictionary != null) {
      return dictionary.copyBytes(codes[row], into);
    }
    int size = offsets[row + 1] - offsets[row];
    into.put(bytes, offsets[row], size);
    return size;
  }

  /** Copies a list of f32, such as an embedding, and returns its length. Allocates nothing. */
  public int copyFloats(int row, float[] into, int offset) {
    int size = end(row) - start(row);
    children[0].require(ArrayForm.FLOATS, "copyFloats");
    System.arraycopy(children[0].floats, start(row), into, offset, size);
    return size;
  }

  /** Returns where a list or a map starts in child 0. */
  public int start(int row) {
    if (form == ArrayForm.FIXED_LIST) {
      return row * ((DType.FixedSizeList) type.storage()).size();
    }
    require(ArrayForm.LIST, "start or end");
    return offsets[row];
  }

  /** Returns where a list or a map ends in child 0, exclusive. */
  public int end(int row) {
    return start(row + 1);
  }

  /** Returns which child of a union holds the row's value. */
  public int getMember(int row) {
    require(ArrayForm.UNION, "getMember");
    return ((DType.Union) type.storage()).typeIds().indexOf(bytes[row] & 0xff);
  }

  /**
   * Returns the value as an object of its own, or null.
   *
   * <p>Signed integers and floats are boxed, f16 as {@code Float}. Unsigned integers widen to
   * {@code Short}, {@code Integer}, {@code Long} and {@code BigInteger}. The rest are {@code
   * BigDecimal}, {@code String}, {@code byte[]}, {@code LocalDate}, {@code LocalTime}, {@code
   * Instant} or without a zone {@code LocalDateTime}, {@code UUID}, {@code List} or for f32
   * elements that cannot be null {@code float[]}, and an ordered {@code Map} for a map, a struct or
   * a variant's two parts. A union gives its member's value, and another extension that of its
   * storage, unless it is a registered {@link ExtensionType}.
   */
  public @Nullable Object getObject(int row) {
    return ValueReader.read(this, Objects.checkIndex(row, length));
  }

  private void require(ArrayForm wanted, String accessor) {
    if (form != wanted) {
      throw wrongAccessor(accessor);
    }
  }

  private IllegalStateException wrongAccessor(String used) {
    String right =
        switch (form) {
          case NULL -> "isNull";
          case BITS -> "getBoolean";
          case BYTES -> "getByte";
          case SHORTS ->
              type.storage().equals(DType.f16().withNullable(type.nullable()))
                  ? "getHalf"
                  : "getShort";
          case INTS -> "getInt";
          case LONGS -> "getLong";
          case FLOATS -> "getFloat";
          case DOUBLES -> "getDouble";
          case WIDE_DECIMALS -> "getDecimal";
          case STRINGS -> "getString, getBytes";
          case STRUCT -> "child";
          case LIST, FIXED_LIST -> "start, end and child";
          case UNION -> "getMember and child";
        };
    return new IllegalStateException(
        "A vector of "
            + type
            + " cannot be read with "
            + used
            + ": use "
            + right
            + ", or getObject");
  }

  /** Returns the number of children. */
  public int childCount() {
    return children.length;
  }

  /** Returns a child, which stays the same object from batch to batch. */
  public Vector child(int index) {
    return children[index];
  }

  /** Returns the field of a struct that has this name. */
  public Vector child(String name) {
    int index = type.storage() instanceof DType.Struct struct ? struct.indexOf(name) : -1;
    Checks.argument(index >= 0, "There is no field '%s' in %s", name, type);
    return children[index];
  }

  /**
   * Returns the distinct strings that this batch's {@link #codes()} point to, or null if the batch
   * holds its strings plainly. Only scans that keep dictionaries have one. It holds no nulls.
   */
  public @Nullable Vector dictionary() {
    return dictionary;
  }

  /** Returns a number that changes whenever the content of {@link #dictionary()} does. */
  public long dictionaryVersion() {
    return dictionaryVersion;
  }

  /** Returns bits, lowest first, that are set for values that are not null; null if all are. */
  public long @Nullable [] validity() {
    return validity;
  }

  /** Returns the backing array of bools, lowest bit first. */
  public long[] bits() {
    return bits;
  }

  /** Returns the backing array of bytes. */
  public byte[] bytes() {
    return bytes;
  }

  /** Returns the backing array of shorts. */
  public short[] shorts() {
    return shorts;
  }

  /** Returns the backing array of ints. */
  public int[] ints() {
    return ints;
  }

  /** Returns the backing array of longs. */
  public long[] longs() {
    return longs;
  }

  /** Returns the backing array of floats. */
  public float[] floats() {
    return floats;
  }

  /** Returns the backing array of doubles. */
  public double[] doubles() {
    return doubles;
  }

  /** Returns the backing array of offsets, of which there is one more than there are values. */
  public int[] offsets() {
    return offsets;
  }

  /** Returns the backing array of dictionary codes. */
  public int[] codes() {
    return codes;
  }
}
