package dev.gyre.spark.internal.vector;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.BitSet;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * One vector for all types, so that every accessor call in generated code has one target and
 * inlines to an array load. A {@link ColumnLoader} points it at the arrays of each batch. The
 * arrays are on the heap, because Spark can read a vector from another thread after closing it.
 */
public sealed class VortexColumnVector extends ColumnVector permits SharedStringVector {
  private static final long[] NO_LONGS = {};
  private static final int[] NO_INTS = {};

  final VortexColumnVector[] children;
  int length;

  /** Bits that are set for values that are not null; absent if all are. */
  long @Nullable [] validity;

  long[] bits = NO_LONGS;
  byte[] bytes = {};
  short[] shorts = {};
  int[] ints = NO_INTS;
  long[] longs = NO_LONGS;
  float[] floats = {};
  double[] doubles = {};

  /** Where strings start in {@link #bytes}, and lists and maps in the children. */
  int[] offsets = NO_INTS;

  /** If present, the entry of {@link #offsets} that each row's string has. */
  int @Nullable [] codes;

  /** If present, decimals have 128 bits, of which the lower 64 are in {@link #longs}. */
  long @Nullable [] highWords;

  VortexColumnVector(DataType type, VortexColumnVector... children) {
    super(type);
    this.children = children;
  }

  @Override
  public boolean isNullAt(int row) {
    long[] valid = validity;
    return valid != null && (valid[row >>> 6] & (1L << row)) == 0;
  }

  @Override
  public boolean hasNull() {
    return validity != null;
  }

  @Override
  public int numNulls() {
    return validity == null ? 0 : length - BitSet.valueOf(validity).get(0, length).cardinality();
  }

  @Override
  public boolean getBoolean(int row) {
    return (bits[row >>> 6] & (1L << row)) != 0;
  }

  @Override
  public byte getByte(int row) {
    return bytes[row];
  }

  @Override
  public short getShort(int row) {
    return shorts[row];
  }

  @Override
  public int getInt(int row) {
    return ints[row];
  }

  @Override
  public long getLong(int row) {
    return longs[row];
  }

  @Override
  public float getFloat(int row) {
    return floats[row];
  }

  @Override
  public double getDouble(int row) {
    return doubles[row];
  }

  @Override
  public byte[] getBytes(int row, int count) {
    return Arrays.copyOfRange(bytes, row, row + count);
  }

  @Override
  public short[] getShorts(int row, int count) {
    return Arrays.copyOfRange(shorts, row, row + count);
  }

  @Override
  public int[] getInts(int row, int count) {
    return Arrays.copyOfRange(ints, row, row + count);
  }

  @Override
  public long[] getLongs(int row, int count) {
    return Arrays.copyOfRange(longs, row, row + count);
  }

  @Override
  public float[] getFloats(int row, int count) {
    return Arrays.copyOfRange(floats, row, row + count);
  }

  @Override
  public double[] getDoubles(int row, int count) {
    return Arrays.copyOfRange(doubles, row, row + count);
  }

  @Override
  public @Nullable Decimal getDecimal(int row, int precision, int scale) {
    if (isNullAt(row)) {
      return null;
    }
    long[] high = highWords;
    return high == null
        ? Decimal.createUnsafe(longs[row], precision, scale)
        : Decimal.apply(wideDecimal(high[row], longs[row], scale), precision, scale);
  }

  private static BigDecimal wideDecimal(long high, long low, int scale) {
    if (high == low >> 63) {
      return BigDecimal.valueOf(low, scale);
    }
    byte[] bigEndian = ByteBuffer.allocate(2 * Long.BYTES).putLong(high).putLong(low).array();
    return new BigDecimal(new BigInteger(bigEndian), scale);
  }

  @Override
  public @Nullable UTF8String getUTF8String(int row) {
    if (isNullAt(row)) {
      return null;
    }
    // One allocation site for plain and dictionary strings lets the JIT drop the object.
    int entry = entry(row);
    int start = offsets[entry];
    return UTF8String.fromBytes(bytes, start, offsets[entry + 1] - start);
  }

  @Override
  public byte @Nullable [] getBinary(int row) {
    if (isNullAt(row)) {
      return null;
    }
    int entry = entry(row);
    return Arrays.copyOfRange(bytes, offsets[entry], offsets[entry + 1]);
  }

  final int entry(int row) {
    int[] dictionaryCodes = codes;
    return dictionaryCodes == null ? row : dictionaryCodes[row];
  }

  @Override
  public @Nullable ColumnarArray getArray(int row) {
    return isNullAt(row)
        ? null
        : new ColumnarArray(children[0], offsets[row], offsets[row + 1] - offsets[row]);
  }

  @Override
  public @Nullable ColumnarMap getMap(int row) {
    return isNullAt(row)
        ? null
        : new ColumnarMap(children[0], children[1], offsets[row], offsets[row + 1] - offsets[row]);
  }

  @Override
  public VortexColumnVector getChild(int ordinal) {
    return children[ordinal];
  }

  /** Does nothing: Spark calls this after every batch, and the next batch uses the vector again. */
  @Override
  public void close() {}
}
