package dev.gyre.iceberg;

import static dev.gyre.iceberg.Fixtures.VORTEX;

import dev.gyre.Layout;
import dev.gyre.VortexFile;
import dev.gyre.iceberg.internal.model.GenericModels;
import java.io.IOException;
import java.util.List;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.MetricsConfig;
import org.apache.iceberg.ParameterizedTestExtension;
import org.apache.iceberg.Schema;
import org.apache.iceberg.TestMetrics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.formats.ModelWriteBuilder;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Iceberg's suite of metrics. It skips {@code testMetricsForGeospatialTypes} for every format but
 * Parquet, which alone records bounding boxes.
 */
@ExtendWith(ParameterizedTestExtension.class)
class MetricsTest extends TestMetrics {
  @Override
  public FileFormat fileFormat() {
    return VORTEX;
  }

  @Override
  protected OutputFile createOutputFile() {
    return new InMemoryOutputFile();
  }

  @Override
  public Metrics getMetrics(Schema schema, Record... records) throws IOException {
    return getMetrics(schema, MetricsConfig.getDefault(), records);
  }

  @Override
  public Metrics getMetrics(Schema schema, MetricsConfig config, Record... records)
      throws IOException {
    return write(writer(createOutputFile(), schema).metricsConfig(config), records);
  }

  @Override
  public boolean supportsSmallRowGroups() {
    return true;
  }

  /** Chunks stand in for row groups. The suite writes 201 rows and expects three. */
  @Override
  protected Metrics getMetricsForRecordsWithSmallRowGroups(
      Schema schema, OutputFile file, Record... records) throws IOException {
    ModelWriteBuilder<Record, Void> writer = writer(file, schema);
    schema
        .columns()
        .forEach(
            column -> writer.set("write.vortex.column." + column.name() + ".chunk-rows", "100"));
    return write(writer, records);
  }

  @Override
  public int splitCount(InputFile input) throws IOException {
    try (VortexFile file = VortexFile.open(new InputFileRangeReader(input))) {
      return mostChunks(file.layout());
    }
  }

  private static int mostChunks(Layout layout) {
    return layout.id().equals("vortex.chunked")
        ? layout.children().size()
        : layout.children().stream().mapToInt(MetricsTest::mostChunks).max().orElse(1);
  }

  private static Metrics write(ModelWriteBuilder<Record, Void> writer, Record... records)
      throws IOException {
    FileAppender<Record> appender = writer.build();
    try (appender) {
      appender.addAll(List.of(records));
    }
    return appender.metrics();
  }

  private static ModelWriteBuilder<Record, Void> writer(OutputFile file, Schema schema) {
    return GenericModels.records()
        .writeBuilder(EncryptedFiles.plainAsEncryptedOutput(file))
        .schema(schema);
  }
}
