package dev.gyre.iceberg.flink;

import java.util.Map;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Table;
import org.apache.iceberg.flink.FlinkWriteConf;
import org.jspecify.annotations.Nullable;

/** A graft for {@code SinkUtil}, which refuses a format whose codec options it does not know. */
final class SinkUtilTemplate {
  private SinkUtilTemplate() {}

  static native Map<String, String> stock$writeProperties(
      FileFormat format, FlinkWriteConf conf, @Nullable Table table);

  /** With Parquet's options, since the delete files of a Vortex table may be Parquet. */
  public static Map<String, String> writeProperties(
      FileFormat format, FlinkWriteConf conf, @Nullable Table table) {
    return stock$writeProperties(
        format.name().equals("VORTEX") ? FileFormat.PARQUET : format, conf, table);
  }
}
