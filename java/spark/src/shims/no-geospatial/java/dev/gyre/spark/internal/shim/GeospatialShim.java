package dev.gyre.spark.internal.shim;

import java.util.OptionalInt;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.types.DataType;

/** For a Spark that lacks GEOMETRY and GEOGRAPHY, or the Iceberg tables that would store them. */
public final class GeospatialShim {
  private GeospatialShim() {}

  public static OptionalInt srid(DataType type) {
    return OptionalInt.empty();
  }

  public static byte[] wkb(SpecializedGetters row, int ordinal, DataType type) {
    throw new UnsupportedOperationException("Vortex has no type for " + type.sql());
  }
}
