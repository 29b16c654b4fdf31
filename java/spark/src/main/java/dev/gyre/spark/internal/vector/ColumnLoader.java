package dev.gyre.spark.internal.vector;

import dev.gyre.TimeUnit;
import dev.gyre.Vector;
import dev.gyre.spark.internal.shim.GeospatialShim;
import dev.gyre.spark.internal.shim.SparkShim;
import dev.gyre.spark.internal.shim.TimeShim;
import dev.gyre.spark.internal.types.SparkTypes;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;

/**
 * Points a Spark vector at one column of a scan, which has the type that {@link
 * SparkTypes#toRequested} gives. The scan's own arrays are handed on, except for the few types that
 * Spark holds in a form of its own: TIME, wide decimals and geometries.
 */
final class ColumnLoader {
  /** The unscaled decimals that Spark keeps in a long are below this. */
  private static final long COMPACT_LIMIT = 1_000_000_000_000_000_000L;

  private final Vector source;
  private final List<ColumnLoader> children;
  private final VortexColumnVector vector;
  private final BiConsumer<Vector, VortexColumnVector> loadValues;
  private long[] highWords = {};

  ColumnLoader(DataType declared, Vector source) {
    DataType type = SparkTypes.sqlType(declared);
    this.source = source;
    children = children(type, source);
    vector =
        new VortexColumnVector(
            declared,
            children.stream().map(each -> each.vector).toArray(VortexColumnVector[]::new));
    if (type instanceof StringType || type instanceof BinaryType) {
      loadValues = ColumnLoader::loadStrings;
    } else if (type instanceof DecimalType d && d.precision() > Decimal.MAX_LONG_DIGITS()) {
      loadValues = this::loadWideDecimals;
    } else if (TimeShim.isTime(type)) {
      loadValues = ColumnLoader::loadTimes;
    } else if (GeospatialShim.srid(type).isPresent()) {
      int srid = GeospatialShim.srid(type).getAsInt();
      loadValues = (from, to) -> Geospatial.load(srid, from, to);
    } else {
      loadValues = ColumnLoader::loadArrays;
    }
  }

  private static List<ColumnLoader> children(DataType type, Vector source) {
    if (type instanceof StructType struct) {
      ColumnLoader[] fields = new ColumnLoader[struct.size()];
      Arrays.setAll(fields, i -> new ColumnLoader(struct.apply(i).dataType(), source.child(i)));
      return List.of(fields);
    } else if (type instanceof ArrayType array) {
      return List.of(new ColumnLoader(array.elementType(), source.child(0)));
    } else if (type instanceof MapType map) {
      return List.of(
          new ColumnLoader(map.keyType(), source.child(0).child(0)),
          new ColumnLoader(map.valueType(), source.child(0).child(1)));
    } else if (SparkShim.isVariant(type)) {
      // Spark has the value first, and Vortex the metadata.
      return List.of(
          new ColumnLoader(DataTypes.BinaryType, source.child(1)),
          new ColumnLoader(DataTypes.BinaryType, source.child(0)));
    }
    return List.of();
  }

  /** Returns the vector, which is the same for every batch, showing the scan's current values. */
  VortexColumnVector load() {
    vector.length = source.length();
    vector.validity = source.validity();
    loadValues.accept(source, vector);
    children.forEach(ColumnLoader::load);
    return vector;
  }

  /** The arrays that the type does not use are empty. */
  private static void loadArrays(Vector from, VortexColumnVector to) {
    to.bits = from.bits();
    to.bytes = from.bytes();
    to.shorts = from.shorts();
    to.ints = from.ints();
    to.longs = from.longs();
    to.floats = from.floats();
    to.doubles = from.doubles();
    to.offsets = from.offsets();
  }

  private static void loadStrings(Vector from, VortexColumnVector to) {
    Vector dictionary = from.dictionary();
    Vector values = dictionary == null ? from : dictionary;
    to.codes = dictionary == null ? null : from.codes();
    to.offsets = values.offsets();
    to.bytes = values.bytes();
  }

  /** Spark counts nanoseconds, but holds only whole microseconds. */
  private static void loadTimes(Vector from, VortexColumnVector to) {
    to.longs = Scratch.fit(to.longs, to.length);
    for (int row = 0; row < to.length; row++) {
      to.longs[row] = from.getLong(row) * TimeUnit.MICROSECONDS.nanos();
    }
  }

  /** Most batches have no value that needs 128 bits, and stay on Spark's fast path. */
  private void loadWideDecimals(Vector from, VortexColumnVector to) {
    to.longs = Scratch.fit(to.longs, to.length);
    highWords = Scratch.fit(highWords, to.length);
    ByteBuffer words = ByteBuffer.wrap(from.bytes()).order(ByteOrder.LITTLE_ENDIAN);
    boolean compact =
        ((DecimalType) SparkTypes.sqlType(to.dataType())).scale() <= Decimal.MAX_LONG_DIGITS();
    for (int row = 0; row < to.length; row++) {
      long low = words.getLong();
      to.longs[row] = low;
      highWords[row] = words.getLong();
      compact &= highWords[row] == low >> 63 && -COMPACT_LIMIT < low && low < COMPACT_LIMIT;
    }
    to.highWords = compact ? null : highWords;
  }
}
