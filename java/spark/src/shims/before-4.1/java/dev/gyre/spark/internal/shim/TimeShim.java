package dev.gyre.spark.internal.shim;

import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** Without the type TIME, a time of day is the interval since midnight. */
public final class TimeShim {
  private TimeShim() {}

  public static boolean isTime(DataType type) {
    return false;
  }

  public static DataType timeOfDayType() {
    return DataTypes.createDayTimeIntervalType();
  }
}
