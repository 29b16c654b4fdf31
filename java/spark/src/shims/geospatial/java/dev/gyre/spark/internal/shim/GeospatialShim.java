package dev.gyre.spark.internal.shim;

import java.util.OptionalInt;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.STUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.GeographyType;
import org.apache.spark.sql.types.GeometryType;

/** The types GEOMETRY and GEOGRAPHY, which only Iceberg tables store. */
public final class GeospatialShim {
  private GeospatialShim() {}

  /** Returns the spatial reference of a geometry or geography type, and nothing for others. */
  public static OptionalInt srid(DataType type) {
    if (type instanceof GeometryType geometry) {
      return OptionalInt.of(geometry.srid());
    }
    return type instanceof GeographyType geography
        ? OptionalInt.of(geography.srid())
        : OptionalInt.empty();
  }

  public static byte[] wkb(SpecializedGetters row, int ordinal, DataType type) {
    return type instanceof GeometryType
        ? STUtils.stAsBinary(row.getGeometry(ordinal))
        : STUtils.stAsBinary(row.getGeography(ordinal));
  }
}
