package dev.gyre.spark.internal;

import dev.gyre.DType;
import dev.gyre.PrimitiveType;
import dev.gyre.Vector;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.jspecify.annotations.Nullable;

/** Reads decimals and integers as a decimal type that holds all of their values. */
final class DecimalConversions implements Conversions.Conversion {
  /** The most digits that Spark keeps in a long. */
  private static final int COMPACT_DIGITS = Decimal.MAX_LONG_DIGITS();

  private static final long COMPACT_LIMIT = BigInteger.TEN.pow(COMPACT_DIGITS).longValueExact();

  private final DType storage;
  private final int storedScale;
  private final int scale;
  private long[] highWords = {};

  private DecimalConversions(DType storage, int storedScale, int scale) {
    this.storage = storage;
    this.storedScale = storedScale;
    this.scale = scale;
  }

  static Conversions.@Nullable Conversion find(DecimalType type, DType storage) {
    DType.Decimal stored;
    if (storage instanceof DType.Decimal decimal) {
      stored = decimal;
    } else if (storage instanceof DType.Primitive number && !number.type().isFloat()) {
      stored = DType.decimal(digits(number.type()), 0);
    } else {
      return null;
    }
    int moreScale = type.scale() - stored.scale();
    if (moreScale < 0 || type.precision() < stored.precision() + moreScale) {
      return null;
    } else if (stored.precision() + moreScale > COMPACT_DIGITS || type.scale() > COMPACT_DIGITS) {
      return new DecimalConversions(storage, stored.scale(), type.scale());
    } else if (moreScale == 0 && storage instanceof DType.Decimal) {
      return (source, target) -> target.longs = source.longs();
    }
    long factor = BigInteger.TEN.pow(moreScale).longValueExact();
    return (source, target) -> {
      Conversions.widen(source, integersOf(storage), target);
      for (int row = 0; row < target.length; row++) {
        target.longs[row] *= factor;
      }
    };
  }

  private static int digits(PrimitiveType integers) {
    int bits = Byte.SIZE * integers.byteWidth() - (integers.isUnsigned() ? 0 : 1);
    return BigInteger.ONE.shiftLeft(bits).toString().length();
  }

  private static PrimitiveType integersOf(DType storage) {
    return storage instanceof DType.Primitive number ? number.type() : PrimitiveType.I64;
  }

  /** Loads values that may need 128 bits. Most batches do not, and stay on Spark's fast path. */
  @Override
  public void apply(Vector source, VortexColumnVector target) {
    int length = target.length;
    highWords = Scratch.fit(highWords, length);
    if (storage instanceof DType.Decimal decimal && decimal.byteWidth() > Long.BYTES) {
      target.longs = Scratch.fit(target.longs, length);
      ByteBuffer words = ByteBuffer.wrap(source.bytes()).order(ByteOrder.LITTLE_ENDIAN);
      for (int row = 0; row < length; row++) {
        target.longs[row] = words.getLong();
        highWords[row] = words.getLong();
      }
    } else {
      PrimitiveType integers = integersOf(storage);
      Conversions.widen(source, integers, target);
      for (int row = 0; row < length; row++) {
        highWords[row] = integers.isUnsigned() ? 0 : target.longs[row] >> 63;
      }
    }
    boolean compact = scale == storedScale && scale <= COMPACT_DIGITS;
    for (int row = 0; row < length && compact; row++) {
      long low = target.longs[row];
      compact = highWords[row] == low >> 63 && -COMPACT_LIMIT < low && low < COMPACT_LIMIT;
    }
    target.highWords = compact ? null : highWords;
    target.wideScale = storedScale;
  }
}
