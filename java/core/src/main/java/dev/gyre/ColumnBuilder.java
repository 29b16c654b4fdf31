package dev.gyre;

import static dev.gyre.Checks.argument;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Collects the values of one column of a {@link VortexWriter} in reused arrays, in the forms that
 * {@link Vector} lists. The primitive methods allocate nothing for a value.
 *
 * <p>For a nested value, append its parts to the children and then call {@link #endStruct()},
 * {@link #endList()} or {@link #endUnion(int)}. For a null one, call {@link #appendNull()} alone. A
 * variant is a struct of its metadata and its value, and a UUID a list of 16 bytes.
 */
public final class ColumnBuilder {
  private static final int MAX_ARRAY = Integer.MAX_VALUE - 16;
  private static final int ANY_LENGTH = -1;
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  final @Nullable ExtensionType<?> custom;
  private final String path;
  private final DType type;
  private final DType storage;
  private final boolean nullable;
  private final ArrayForm form;
  private final int node;
  private final VariableBytes variableBytes;
  private final ColumnBuilder[] children;

  /** The bytes of one value and of its fields, without its variable bytes. */
  final long width;

  private int requiredLength = ANY_LENGTH;
  private int length;
  // Set bits are nulls, so that appending a value need not touch them.
  private long[] nulls = {};
  private boolean hasNulls;
  private long[] validity = {};
  private long[] bits = {};
  private byte[] bytes = {};
  private short[] shorts = {};
  private int[] ints = {};
  private long[] longs = {};
  private float[] floats = {};
  private double[] doubles = {};
  private int[] offsets = {0};
  private byte[] data = {};

  ColumnBuilder(
      String path,
      DType type,
      int node,
      VariableBytes variableBytes,
      Map<String, ExtensionType<?>> extensions) {
    this.custom = type instanceof DType.Extension extension ? extensions.get(extension.id()) : null;
    this.path = path;
    this.type = type;
    this.storage = type.storage();
    this.nullable = type.nullable();
    this.form = ArrayForm.of(type);
    this.node = node;
    this.variableBytes = variableBytes;
    List<DType.Field> fields = ArrayForm.children(type);
    children = new ColumnBuilder[fields.size()];
    int next = node + 1;
    long fieldsWidth = 0;
    for (int i = 0; i < children.length; i++) {
      DType.Field field = fields.get(i);
      String name = node == Transfer.ROOT_NODE ? field.name() : path + "." + field.name();
      children[i] = new ColumnBuilder(name, field.type(), next, variableBytes, extensions);
      next += Transfer.nodes(field.type());
      fieldsWidth += children[i].width;
    }
    if (storage instanceof DType.Primitive primitive) {
      width = primitive.type().byteWidth();
    } else if (storage instanceof DType.Decimal decimal) {
      width = decimal.byteWidth();
    } else {
      width = form == ArrayForm.STRUCT || form == ArrayForm.UNION ? 1 + fieldsWidth : Integer.BYTES;
    }
  }

  /** Returns the type of the values. */
  public DType type() {
    return type;
  }

  /** Returns the builder of a field, a member, a list's elements or a map's entries. */
  public ColumnBuilder child(int index) {
    return children[index];
  }

  /** From now on refuses binary values of any other length, as the format has no such type. */
  public void requireLength(int bytes) {
    require(ArrayForm.STRINGS);
    requiredLength = Math.toIntExact(Checks.notNegative(bytes, "The length"));
  }

  /** Appends a null. */
  public void appendNull() {
    if (!nullable) {
      throw new IllegalArgumentException(this + " cannot hold a null");
    }
    int word = length >>> 6;
    if (word >= nulls.length) {
      nulls = Arrays.copyOf(nulls, grown(nulls.length, word + 1L));
    }
    nulls[word] |= 1L << length;
    hasNulls = true;
    appendBlank();
  }

  /** Appends a bool. */
  public void appendBoolean(boolean value) {
    int word = length >>> 6;
    if (word >= bits.length) {
      reserve(ArrayForm.BITS, 1);
    }
    bits[word] = (bits[word] & ~(1L << length)) | ((value ? 1L : 0L) << length);
    length++;
  }

  /** Appends an i8, or the bits of a u8. */
  public void appendByte(byte value) {
    if (length >= bytes.length) {
      reserve(ArrayForm.BYTES, 1);
    }
    bytes[length++] = value;
  }

  /** Appends an i16, or the bits of a u16 or an f16. */
  public void appendShort(short value) {
    if (length >= shorts.length) {
      reserve(ArrayForm.SHORTS, 1);
    }
    shorts[length++] = value;
  }

  /** Appends an i32, or the bits of a u32. */
  public void appendInt(int value) {
    if (length >= ints.length) {
      reserve(ArrayForm.INTS, 1);
    }
    ints[length++] = value;
  }

  /** Appends an i64, the bits of a u64, or the unscaled value of a decimal of up to 18 digits. */
  public void appendLong(long value) {
    if (length >= longs.length) {
      reserve(ArrayForm.LONGS, 1);
    }
    longs[length++] = value;
  }

  /** Appends an f32. */
  public void appendFloat(float value) {
    if (length >= floats.length) {
      reserve(ArrayForm.FLOATS, 1);
    }
    floats[length++] = value;
  }

  /** Appends an f64. */
  public void appendDouble(double value) {
    if (length >= doubles.length) {
      reserve(ArrayForm.DOUBLES, 1);
    }
    doubles[length++] = value;
  }

  /** Appends many values, as {@link #appendByte} would one by one. */
  public void appendAll(byte[] values, int offset, int count) {
    reserve(ArrayForm.BYTES, count);
    System.arraycopy(values, offset, bytes, length, count);
    length += count;
  }

  /** Appends many values, as {@link #appendShort} would one by one. */
  public void appendAll(short[] values, int offset, int count) {
    reserve(ArrayForm.SHORTS, count);
    System.arraycopy(values, offset, shorts, length, count);
    length += count;
  }

  /** Appends many values, as {@link #appendInt} would one by one. */
  public void appendAll(int[] values, int offset, int count) {
    reserve(ArrayForm.INTS, count);
    System.arraycopy(values, offset, ints, length, count);
    length += count;
  }

  /** Appends many values, as {@link #appendLong} would one by one. */
  public void appendAll(long[] values, int offset, int count) {
    reserve(ArrayForm.LONGS, count);
    System.arraycopy(values, offset, longs, length, count);
    length += count;
  }

  /** Appends many values, as {@link #appendFloat} would one by one. */
  public void appendAll(float[] values, int offset, int count) {
    reserve(ArrayForm.FLOATS, count);
    System.arraycopy(values, offset, floats, length, count);
    length += count;
  }

  /** Appends many values, as {@link #appendDouble} would one by one. */
  public void appendAll(double[] values, int offset, int count) {
    reserve(ArrayForm.DOUBLES, count);
    System.arraycopy(values, offset, doubles, length, count);
    length += count;
  }

  /** Appends a decimal of any precision by its unscaled value. */
  public void appendUnscaled(long value) {
    if (form == ArrayForm.LONGS) {
      appendLong(value);
      return;
    }
    appendUnscaled(value >> 63, value);
  }

  /** Appends a decimal of over 18 digits by the halves of its 128-bit unscaled value. */
  public void appendUnscaled(long high, long low) {
    if (form != ArrayForm.WIDE_DECIMALS || (length + 1L) * width > data.length) {
      reserve(ArrayForm.WIDE_DECIMALS, 1);
    }
    int start = length++ * (int) width;
    WORDS.set(data, start, low);
    WORDS.set(data, start + Long.BYTES, high);
    Arrays.fill(data, start + 2 * Long.BYTES, start + (int) width, (byte) (high >> 63));
  }

  /** Appends a decimal of any precision by its unscaled value. */
  public void appendUnscaled(BigInteger value) {
    if (value.bitLength() < Long.SIZE) {
      appendUnscaled(value.longValue());
      return;
    }
    if (value.bitLength() >= Byte.SIZE * width) {
      throw new IllegalArgumentException(this + " cannot hold the unscaled value " + value);
    }
    reserve(ArrayForm.WIDE_DECIMALS, 1);
    byte[] bigEndian = value.toByteArray();
    int start = length++ * (int) width;
    for (int i = 0; i < width; i++) {
      data[start + i] =
          i < bigEndian.length ? bigEndian[bigEndian.length - 1 - i] : (byte) (bigEndian[0] >> 7);
    }
  }

  /** Appends a decimal that fits the column's precision and scale without rounding. */
  public void appendDecimal(BigDecimal value) {
    if (!(storage instanceof DType.Decimal decimal) || !fits(value, decimal)) {
      throw new IllegalArgumentException(this + " cannot hold the decimal " + value);
    }
    appendUnscaled(value.setScale(decimal.scale()).unscaledValue());
  }

  private static boolean fits(BigDecimal value, DType.Decimal type) {
    return value.signum() == 0
        || ((long) value.precision() - value.scale() <= type.precision() - type.scale()
            && (value.scale() <= type.scale()
                || value.stripTrailingZeros().scale() <= type.scale()));
  }

  /** Appends text. */
  public void appendString(String value) {
    byte[] utf8 = Wire.utf8(value, this);
    appendBytes(utf8, 0, utf8.length);
  }

  /** Appends one binary value, or one text in UTF-8. */
  public void appendBytes(byte[] value, int offset, int size) {
    int start = reserveString(size);
    System.arraycopy(value, offset, data, start, size);
    offsets[++length] = start + size;
  }

  /** Appends the remaining bytes as one value, and leaves the buffer's position as it is. */
  public void appendBytes(ByteBuffer value) {
    int start = reserveString(value.remaining());
    value.get(value.position(), data, start, value.remaining());
    offsets[++length] = start + value.remaining();
  }

  /**
   * Appends an object of a class that {@link Vector#getObject(int)} gives for this type. Any
   * integer that fits will do; a struct may also be a {@code List} of its fields; a union is a
   * {@code Map.Entry} of a member's name and its value.
   */
  public void appendObject(@Nullable Object value) {
    int before = length;
    try {
      ValueWriter.write(this, value);
    } catch (RuntimeException e) {
      truncate(before);
      throw e;
    }
  }

  /** Ends a struct, after one value was appended to each of its fields. */
  public void endStruct() {
    require(ArrayForm.STRUCT);
    length++;
  }

  /** Ends a list, or a map, whose entries need no {@link #endStruct()} of their own. */
  public void endList() {
    ColumnBuilder elements = children.length == 1 ? children[0] : this;
    if (storage instanceof DType.FixedSizeList list) {
      long size = elements.length - (long) length * list.size();
      if (size != list.size()) {
        throw new IllegalArgumentException(this + " cannot hold a list of " + size + " elements");
      }
      variableBytes.count += size * elements.width;
      length++;
      return;
    }
    reserve(ArrayForm.LIST, 1);
    if (storage instanceof DType.MapOf) {
      elements.length = elements.children[0].length;
    }
    variableBytes.count += (elements.length - offsets[length]) * elements.width;
    offsets[++length] = elements.length;
  }

  /** Ends a union, after one value was appended to the child at this position. */
  public void endUnion(int member) {
    reserve(ArrayForm.UNION, 1);
    data[length++] = ((DType.Union) storage).typeIds().get(member).byteValue();
    for (int i = 0; i < children.length; i++) {
      if (i != member) {
        children[i].appendFiller();
      }
    }
  }

  @Override
  public String toString() {
    return node == Transfer.ROOT_NODE ? "The row" : "Column '" + path + "' of type " + type;
  }

  int length() {
    return length;
  }

  /** Takes up a place whose value nobody will read. */
  private void appendFiller() {
    if (nullable) {
      appendNull();
    } else {
      appendBlank();
    }
  }

  private void appendBlank() {
    switch (form) {
      case NULL -> length++;
      case BITS -> appendBoolean(false);
      case BYTES -> appendByte((byte) 0);
      case SHORTS -> appendShort((short) 0);
      case INTS -> appendInt(0);
      case LONGS, WIDE_DECIMALS -> appendUnscaled(0);
      case FLOATS -> appendFloat(0);
      case DOUBLES -> appendDouble(0);
      case STRINGS -> {
        reserve(ArrayForm.STRINGS, 1);
        offsets[length + 1] = offsets[length];
        length++;
      }
      case LIST -> endList();
      case STRUCT -> {
        for (ColumnBuilder field : children) {
          field.appendFiller();
        }
        endStruct();
      }
      case FIXED_LIST -> {
        for (int i = ((DType.FixedSizeList) storage).size(); i > 0; i--) {
          children[0].appendFiller();
        }
        endList();
      }
      case UNION -> {
        children[0].appendFiller();
        endUnion(0);
      }
    }
  }

  /** Makes room for one string, and returns where it starts. */
  private int reserveString(int size) {
    if (requiredLength != ANY_LENGTH && size != requiredLength) {
      throw new IllegalArgumentException(
          "%s cannot hold %s bytes: its length is fixed at %s"
              .formatted(this, size, requiredLength));
    }
    if (length + 1 >= offsets.length || form != ArrayForm.STRINGS) {
      reserve(ArrayForm.STRINGS, 1);
    }
    int start = offsets[length];
    if (size > data.length - start) {
      data = Arrays.copyOf(data, grown(data.length, (long) start + size));
    }
    variableBytes.count += size;
    return start;
  }

  /** The arrays of other shapes stay empty, so a wrong method always ends up here. */
  private void reserve(ArrayForm wanted, int more) {
    require(wanted);
    long count = (long) length + more;
    switch (form) {
      case BITS -> bits = fit(bits, bits.length, (count + 63) >>> 6, Arrays::copyOf);
      case BYTES -> bytes = fit(bytes, bytes.length, count, Arrays::copyOf);
      case SHORTS -> shorts = fit(shorts, shorts.length, count, Arrays::copyOf);
      case INTS -> ints = fit(ints, ints.length, count, Arrays::copyOf);
      case LONGS -> longs = fit(longs, longs.length, count, Arrays::copyOf);
      case FLOATS -> floats = fit(floats, floats.length, count, Arrays::copyOf);
      case DOUBLES -> doubles = fit(doubles, doubles.length, count, Arrays::copyOf);
      case WIDE_DECIMALS -> data = fit(data, data.length, count * width, Arrays::copyOf);
      case UNION -> data = fit(data, data.length, count, Arrays::copyOf);
      case STRINGS, LIST -> offsets = fit(offsets, offsets.length, count + 1, Arrays::copyOf);
      case NULL, STRUCT, FIXED_LIST -> {}
    }
  }

  private interface Resize<A> {
    A to(A array, int length);
  }

  private <A> A fit(A array, int capacity, long needed, Resize<A> resize) {
    return needed <= capacity ? array : resize.to(array, grown(capacity, needed));
  }

  private int grown(int capacity, long needed) {
    argument(needed <= MAX_ARRAY, "%s holds more than one Java array can; end rows sooner", this);
    return (int) Math.min(MAX_ARRAY, Math.max(needed, Math.max(16, 2L * capacity)));
  }

  private void require(ArrayForm wanted) {
    if (form != wanted) {
      throw new IllegalArgumentException(this + " holds " + form + ", not " + wanted);
    }
  }

  /** Forgets all but the first values. */
  void truncate(int kept) {
    int word = kept >>> 6;
    if (hasNulls && word < nulls.length) {
      nulls[word] &= (1L << kept) - 1;
      Arrays.fill(nulls, word + 1, nulls.length, 0);
      hasNulls = kept > 0;
    }
    length = kept;
    int size = storage instanceof DType.FixedSizeList list ? list.size() : 1;
    for (ColumnBuilder child : children) {
      child.truncate(form == ArrayForm.LIST ? offsets[kept] : kept * size);
    }
  }

  /** Counts rows whose columns were appended to directly. */
  void endStructs(int count) {
    length += count;
  }

  /** Lends the arrays to the native side, which checks that their lengths agree. */
  void publish(Transfer to) {
    to.describe(node, length, hasNulls ? Transfer.HAS_NULLS : 0);
    if (hasNulls) {
      int words = (length + 63) >>> 6;
      validity = fit(validity, validity.length, words, Arrays::copyOf);
      for (int i = 0; i < words; i++) {
        validity[i] = i < nulls.length ? ~nulls[i] : -1L;
      }
      to.put(node, Transfer.VALIDITY, validity);
    }
    Object values =
        switch (form) {
          case BITS -> bits;
          case BYTES -> bytes;
          case SHORTS -> shorts;
          case INTS -> ints;
          case LONGS -> longs;
          case FLOATS -> floats;
          case DOUBLES -> doubles;
          case STRINGS, LIST -> offsets;
          case WIDE_DECIMALS, UNION, NULL, STRUCT, FIXED_LIST -> data;
        };
    to.put(node, Transfer.VALUES, values);
    to.put(node, Transfer.DATA, data);
    for (ColumnBuilder child : children) {
      child.publish(to);
    }
  }
}
