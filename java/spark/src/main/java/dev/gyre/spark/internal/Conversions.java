package dev.gyre.spark.internal;

import dev.gyre.DType;
import dev.gyre.PrimitiveType;
import dev.gyre.TimeUnit;
import dev.gyre.Vector;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DayTimeIntervalType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.sql.types.YearMonthIntervalType;
import org.jspecify.annotations.Nullable;

/**
 * Which stored types each of Spark's can be read from, and how. Where the two agree, the scan's own
 * arrays are handed on; otherwise the batch is converted into arrays that the vector keeps.
 */
final class Conversions {
  /** Fills in the values. The target's length and nulls are already set. */
  interface Conversion {
    void apply(Vector source, VortexColumnVector target);
  }

  private Conversions() {}

  static Conversion find(String name, DataType type, DType stored) {
    if (SparkTypes.isBeyondSpark(stored)) {
      throw new IllegalArgumentException(
          "Column '" + name + "' has the type " + stored + ", which Spark cannot hold");
    }
    Conversion found = temporal(name, type, stored);
    if (found == null) {
      found = plain(type, stored);
    }
    if (found == null) {
      throw new IllegalArgumentException(
          "Column '" + name + "' has the type " + stored + " and cannot be read as " + type.sql());
    }
    return found;
  }

  private static @Nullable Conversion plain(DataType type, DType stored) {
    DType storage = stored.storage();
    if (type instanceof DecimalType decimal) {
      return DecimalConversions.find(decimal, storage);
    } else if (storage instanceof DType.Primitive number) {
      return number.type().isFloat() ? floats(type, number.type()) : integers(type, number.type());
    } else if (storage instanceof DType.Bool && type instanceof BooleanType) {
      return (source, target) -> target.bits = source.bits();
    } else if (storage instanceof DType.Binary && GeospatialShim.srid(type).isPresent()) {
      int srid = GeospatialShim.srid(type).getAsInt();
      return (source, target) -> Geospatial.load(srid, source, target);
    } else if (type instanceof StringType || type instanceof BinaryType) {
      if (storage instanceof DType.Utf8 || storage instanceof DType.Binary) {
        if (type instanceof BinaryType) {
          return Conversions::strings;
        }
        SharedStringVector shared = new SharedStringVector(type);
        return (source, target) -> {
          strings(source, target);
          target.standIn = shared.adopt(source) ? shared : null;
        };
      } else if (SparkTypes.isExtension(stored, DType.Extension.UUID)) {
        return type instanceof StringType ? Uuids::loadText : Uuids::loadBytes;
      }
    }
    return null;
  }

  private static void strings(Vector source, VortexColumnVector target) {
    Vector dictionary = source.dictionary();
    Vector values = dictionary == null ? source : dictionary;
    target.codes = dictionary == null ? null : source.codes();
    target.offsets = values.offsets();
    target.bytes = values.bytes();
  }

  private static @Nullable Conversion floats(DataType type, PrimitiveType stored) {
    if (type instanceof DoubleType && stored == PrimitiveType.F64) {
      return (source, target) -> target.doubles = source.doubles();
    } else if (stored == PrimitiveType.F64) {
      return null;
    }
    Conversion toFloats =
        stored == PrimitiveType.F32
            ? (source, target) -> target.floats = source.floats()
            : Conversions::halvesToFloats;
    if (type instanceof DoubleType) {
      return (source, target) -> {
        toFloats.apply(source, target);
        target.doubles = Scratch.fit(target.doubles, target.length);
        for (int row = 0; row < target.length; row++) {
          target.doubles[row] = target.floats[row];
        }
      };
    }
    return type instanceof FloatType ? toFloats : null;
  }

  private static void halvesToFloats(Vector source, VortexColumnVector target) {
    target.floats = Scratch.fit(target.floats, target.length);
    for (int row = 0; row < target.length; row++) {
      target.floats[row] = source.getHalf(row);
    }
  }

  private static @Nullable Conversion integers(DataType type, PrimitiveType stored) {
    int width = stored.byteWidth() * (stored.isUnsigned() ? 2 : 1);
    if (type instanceof ByteType && width == Byte.BYTES) {
      return (source, target) -> target.bytes = source.bytes();
    } else if (type instanceof ShortType && width <= Short.BYTES) {
      return stored == PrimitiveType.I16
          ? (source, target) -> target.shorts = source.shorts()
          : throughLongs(stored, (source, target) -> longsToShorts(target));
    } else if ((type instanceof IntegerType || type instanceof YearMonthIntervalType)
        && width <= Integer.BYTES) {
      return stored == PrimitiveType.I32
          ? (source, target) -> target.ints = source.ints()
          : throughLongs(stored, (source, target) -> longsToInts(target));
    } else if ((type instanceof LongType || type instanceof DayTimeIntervalType)
        && width <= Long.BYTES) {
      return stored == PrimitiveType.I64
          ? (source, target) -> target.longs = source.longs()
          : (source, target) -> widen(source, stored, target);
    } else if (type instanceof DoubleType && stored.byteWidth() <= Integer.BYTES) {
      return throughLongs(stored, (source, target) -> longsToDoubles(target));
    }
    return null;
  }

  private static @Nullable Conversion temporal(String name, DataType type, DType stored) {
    TimeUnit unit = SparkTypes.timeUnit(stored).orElse(null);
    if (unit == null || !(stored.storage() instanceof DType.Primitive storage)) {
      return null;
    }
    PrimitiveType counts = storage.type();
    boolean date = SparkTypes.isExtension(stored, DType.Extension.DATE);
    boolean time = SparkTypes.isExtension(stored, DType.Extension.TIME);
    boolean timestamp = SparkTypes.isExtension(stored, DType.Extension.TIMESTAMP);
    if (type instanceof DateType && date) {
      return unit == TimeUnit.DAYS
          ? (source, target) -> target.ints = source.ints()
          : throughLongs(counts, (source, target) -> toDays(name, unit, target));
    } else if (TimeShim.isTime(type) && time) {
      return throughLongs(
          counts,
          (source, target) -> {
            changeUnit(name, unit, TimeUnit.MICROSECONDS, target);
            changeUnit(name, TimeUnit.MICROSECONDS, TimeUnit.NANOSECONDS, target);
          });
    } else if ((type instanceof TimestampType && timestamp)
        || (type instanceof TimestampNTZType && (timestamp || (date && unit == TimeUnit.DAYS)))
        || (type instanceof DayTimeIntervalType && (time || SparkTypes.isDuration(stored)))) {
      return unit == TimeUnit.MICROSECONDS
          ? (source, target) -> target.longs = source.longs()
          : throughLongs(
              counts, (source, target) -> changeUnit(name, unit, TimeUnit.MICROSECONDS, target));
    }
    return null;
  }

  /**
   * Counts in another unit, rounding down.
   *
   * @throws ArithmeticException if the result is beyond a long
   */
  static long convert(long count, TimeUnit from, TimeUnit to) {
    return from.nanos() >= to.nanos()
        ? Math.multiplyExact(count, from.nanos() / to.nanos())
        : Math.floorDiv(count, to.nanos() / from.nanos());
  }

  private static void changeUnit(String name, TimeUnit from, TimeUnit to, VortexColumnVector in) {
    long[] counts = in.longs;
    if (from.nanos() < to.nanos()) {
      long divisor = to.nanos() / from.nanos();
      for (int row = 0; row < in.length; row++) {
        counts[row] = Math.floorDiv(counts[row], divisor);
      }
      return;
    }
    long factor = from.nanos() / to.nanos();
    long max = Long.MAX_VALUE / factor;
    long min = Long.MIN_VALUE / factor;
    for (int row = 0; row < in.length; row++) {
      if ((counts[row] > max || counts[row] < min) && !in.isNullAt(row)) {
        throw outOfRange(name, counts[row], from);
      }
      counts[row] *= factor;
    }
  }

  private static void toDays(String name, TimeUnit unit, VortexColumnVector target) {
    changeUnit(name, unit, TimeUnit.DAYS, target);
    longsToInts(target);
    for (int row = 0; row < target.length; row++) {
      if (target.ints[row] != target.longs[row] && !target.isNullAt(row)) {
        throw outOfRange(name, target.longs[row], TimeUnit.DAYS);
      }
    }
  }

  private static ArithmeticException outOfRange(String name, long count, TimeUnit unit) {
    return new ArithmeticException(
        "Column '%s' holds %s %s, beyond Spark's range; read it as BIGINT"
            .formatted(name, count, unit));
  }

  private static Conversion throughLongs(PrimitiveType stored, Conversion then) {
    return (source, target) -> {
      widen(source, stored, target);
      then.apply(source, target);
    };
  }

  /** Copies integers into the target's own longs. A u64 keeps its bits. */
  static void widen(Vector source, PrimitiveType stored, VortexColumnVector target) {
    int length = target.length;
    long[] longs = Scratch.fit(target.longs, length);
    target.longs = longs;
    long mask = stored.isUnsigned() ? -1L >>> -(Byte.SIZE * stored.byteWidth()) : -1L;
    switch (stored.byteWidth()) {
      case Byte.BYTES -> {
        for (int row = 0; row < length; row++) {
          longs[row] = source.getByte(row) & mask;
        }
      }
      case Short.BYTES -> {
        for (int row = 0; row < length; row++) {
          longs[row] = source.getShort(row) & mask;
        }
      }
      case Integer.BYTES -> {
        for (int row = 0; row < length; row++) {
          longs[row] = source.getInt(row) & mask;
        }
      }
      default -> System.arraycopy(source.longs(), 0, longs, 0, length);
    }
  }

  private static void longsToShorts(VortexColumnVector target) {
    target.shorts = Scratch.fit(target.shorts, target.length);
    for (int row = 0; row < target.length; row++) {
      target.shorts[row] = (short) target.longs[row];
    }
  }

  private static void longsToInts(VortexColumnVector target) {
    target.ints = Scratch.fit(target.ints, target.length);
    for (int row = 0; row < target.length; row++) {
      target.ints[row] = (int) target.longs[row];
    }
  }

  private static void longsToDoubles(VortexColumnVector target) {
    target.doubles = Scratch.fit(target.doubles, target.length);
    for (int row = 0; row < target.length; row++) {
      target.doubles[row] = (double) target.longs[row];
    }
  }
}
