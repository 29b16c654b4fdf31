package dev.gyre.spark.internal;

import dev.gyre.Batch;
import dev.gyre.DType;
import dev.gyre.Vector;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Points a Spark vector at each batch of a scan. The caller decides which of the file's fields
 * stands for which of Spark's, and builds a tree of loaders to say so. A loader serves one scan at
 * a time.
 */
public final class ColumnLoader {
  private interface Step {
    void load(Batch batch, Vector source);
  }

  private final VortexColumnVector vector;
  private final Step step;

  private ColumnLoader(VortexColumnVector vector, Step step) {
    this.vector = vector;
    this.step = step;
  }

  /** Returns the vector, which is the same for every batch. */
  public VortexColumnVector vector() {
    return vector;
  }

  /** Makes the vector show the values of {@code source}, which belongs to the batch. */
  public void load(Batch batch, Vector source) {
    step.load(batch, source);
  }

  /**
   * Reads a column that is no struct, list or map, widening it where the types differ.
   *
   * @param name the column's name, for errors
   * @throws IllegalArgumentException if Spark's type cannot hold the stored one
   */
  public static ColumnLoader of(String name, DataType type, DType stored) {
    if (stored.storage() instanceof DType.Null) {
      return constant(type, null);
    }
    if (SparkShim.isVariant(type) && stored.storage() instanceof DType.Variant) {
      // Spark has the value first, and Vortex the metadata.
      ColumnLoader value = of(name, DataTypes.BinaryType, DType.binary()).inField(1);
      ColumnLoader metadata = of(name, DataTypes.BinaryType, DType.binary()).inField(0);
      return parent(type, List.of(value, metadata));
    }
    Conversions.Conversion conversion = Conversions.find(name, SparkTypes.sqlType(type), stored);
    VortexColumnVector vector = new VortexColumnVector(type);
    return new ColumnLoader(
        vector,
        (batch, source) -> {
          takeNulls(vector, source);
          conversion.apply(source, vector);
        });
  }

  /** Reads a struct. Each field is a constant or is placed by {@link #inField(int)}. */
  public static ColumnLoader struct(StructType type, List<ColumnLoader> fields) {
    return parent(type, fields);
  }

  /** Makes a struct that is never null and that the file does not hold as one. */
  public static ColumnLoader group(StructType type, List<ColumnLoader> fields) {
    ColumnLoader struct = parent(type, fields);
    return struct.then((batch, source) -> struct.vector.validity = null);
  }

  /** Reads a list or a fixed-size list. */
  public static ColumnLoader list(ArrayType type, ColumnLoader elements) {
    return withOffsets(parent(type, List.of(elements.inField(0))));
  }

  /** Reads a map. */
  public static ColumnLoader map(MapType type, ColumnLoader keys, ColumnLoader values) {
    return withOffsets(
        parent(type, List.of(keys.inField(0).inField(0), values.inField(1).inField(0))));
  }

  /** Repeats a value of any type in Spark's internal form, or null. */
  public static ColumnLoader constant(DataType type, @Nullable Object value) {
    ConstantColumn column = new ConstantColumn(type, value);
    return new ColumnLoader(column.vector(), (batch, source) -> column.resize(source.length()));
  }

  /** Gives each row's position in the file. The scan must ask for positions. */
  public static ColumnLoader positions() {
    VortexColumnVector vector = new VortexColumnVector(DataTypes.LongType);
    return new ColumnLoader(
        vector,
        (batch, source) -> {
          vector.length = batch.rowCount();
          vector.longs = batch.positions();
        });
  }

  /**
   * Gives a long that is never null: the stored one where there is one, and elsewhere {@code base},
   * plus the row's position in the file if asked. This is how Iceberg numbers rows.
   *
   * @param stored whether the loader will be placed on a column of i64
   */
  public static ColumnLoader inherited(long base, boolean addsPosition, boolean stored) {
    if (!stored && !addsPosition) {
      return constant(DataTypes.LongType, base);
    } else if (!stored && base == 0) {
      return positions();
    }
    VortexColumnVector vector = new VortexColumnVector(DataTypes.LongType);
    return new ColumnLoader(
        vector,
        (batch, source) -> {
          vector.length = batch.rowCount();
          vector.longs = Scratch.fit(vector.longs, vector.length);
          for (int row = 0; row < vector.length; row++) {
            vector.longs[row] =
                stored && !source.isNull(row)
                    ? source.getLong(row)
                    : base + (addsPosition ? batch.position(row) : 0);
          }
        });
  }

  /** Gives 1 where the column has a value, and 0 where it is null. */
  static ColumnLoader presence(ColumnLoader column) {
    VortexColumnVector vector = new VortexColumnVector(DataTypes.LongType);
    return new ColumnLoader(
        vector,
        (batch, source) -> {
          column.load(batch, source);
          vector.length = source.length();
          vector.longs = Scratch.fit(vector.longs, vector.length);
          for (int row = 0; row < vector.length; row++) {
            vector.longs[row] = column.vector.isNullAt(row) ? 0 : 1;
          }
        });
  }

  /** Takes the values from this field of the scanned struct, counted after projection. */
  public ColumnLoader inField(int position) {
    return new ColumnLoader(vector, (batch, struct) -> step.load(batch, struct.child(position)));
  }

  /**
   * As {@link #inField(int)}, for the root struct. Spark never asks whether a whole row is null, so
   * in a row that is, the column must be.
   */
  public ColumnLoader inColumn(int position) {
    return inField(position)
        .then(
            (batch, root) -> {
              long[] rows = root.validity();
              if (rows != null) {
                long[] own = vector.validity;
                long[] both = new long[Scratch.words(root.length())];
                Arrays.setAll(both, word -> own == null ? rows[word] : rows[word] & own[word]);
                vector.validity = both;
              }
            });
  }

  private ColumnLoader then(Step next) {
    return new ColumnLoader(
        vector,
        (batch, source) -> {
          step.load(batch, source);
          next.load(batch, source);
        });
  }

  private static ColumnLoader parent(DataType type, List<ColumnLoader> children) {
    VortexColumnVector vector =
        new VortexColumnVector(
            type, children.stream().map(ColumnLoader::vector).toArray(VortexColumnVector[]::new));
    return new ColumnLoader(
        vector,
        (batch, source) -> {
          takeNulls(vector, source);
          for (ColumnLoader child : children) {
            child.load(batch, source);
          }
        });
  }

  private static ColumnLoader withOffsets(ColumnLoader lists) {
    VortexColumnVector vector = lists.vector;
    return lists.then(
        (batch, source) -> {
          if (!(source.type().storage() instanceof DType.FixedSizeList fixed)) {
            vector.offsets = source.offsets();
          } else if (vector.offsets.length <= source.length()) {
            vector.offsets = new int[source.length() + 1];
            Arrays.setAll(vector.offsets, row -> row * fixed.size());
          }
        });
  }

  private static void takeNulls(VortexColumnVector vector, Vector source) {
    vector.length = source.length();
    vector.validity = source.validity();
  }
}
