package dev.gyre.spark.internal;

import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** Without the type TIME, a time of day is the interval since midnight. */
final class TimeShim {
  private TimeShim() {}

  static boolean isTime(DataType type) {
    return false;
  }

  static DataType timeOfDayType() {
    return DataTypes.createDayTimeIntervalType();
  }
}
