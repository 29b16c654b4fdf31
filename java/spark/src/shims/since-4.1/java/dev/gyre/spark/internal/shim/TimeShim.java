package dev.gyre.spark.internal.shim;

import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.TimeType;

/** The type TIME. */
public final class TimeShim {
  private TimeShim() {}

  /** Returns whether this is TIME, whose values count nanoseconds but are whole microseconds. */
  public static boolean isTime(DataType type) {
    return type instanceof TimeType;
  }

  /** Returns TIME where the session allows it, and else the interval since midnight. */
  public static DataType timeOfDayType() {
    return SQLConf.get().isTimeTypeEnabled()
        ? new TimeType(6)
        : DataTypes.createDayTimeIntervalType();
  }
}
