package dev.gyre.iceberg.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gyre.DType;
import dev.gyre.VortexFile;
import dev.gyre.VortexWriter;
import dev.gyre.iceberg.InputFileRangeReader;
import dev.gyre.iceberg.internal.schema.VortexTypes;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.BaseFormatModelTests;
import org.apache.iceberg.data.FileFormatTestSupport;
import org.apache.iceberg.data.ReadFormatModelTests;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.OutputFile;
import org.apache.iceberg.types.TypeUtil;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.platform.commons.function.Try;
import org.junit.platform.commons.support.ReflectionSupport;

/**
 * Iceberg's format-model suite, pointed at Vortex. The suite finds its arguments by field name, so
 * the two fields here hide its private ones.
 */
public abstract class VortexFormatModelSuite<T> extends BaseFormatModelTests<T> {
  private static final FileFormat VORTEX = FileFormat.fromString("vortex");

  static final List<FileFormat> FILE_FORMATS = List.of(VORTEX);

  /** Parquet's generators, since it is the format that has every one. */
  static final List<Arguments> FORMAT_AND_GENERATOR =
      stockArguments().stream()
          .filter(arguments -> arguments.get()[0] == FileFormat.PARQUET)
          .map(arguments -> Arguments.of(VORTEX, arguments.get()[1]))
          .toList();

  static {
    FileFormatTestSupport.ALL[0] = new Support();
  }

  private static List<Arguments> stockArguments() {
    List<?> arguments =
        (List<?>)
            Try.call(() -> ReadFormatModelTests.class.getDeclaredField("FORMAT_AND_GENERATOR"))
                .andThen(field -> ReflectionSupport.tryToReadFieldValue(field, null))
                .getOrThrow(IllegalStateException::new);
    return arguments.stream().map(Arguments.class::cast).toList();
  }

  /** Returns the rows that Iceberg's own Parquet reader makes of some records. */
  protected List<T> throughParquet(List<Record> records, Schema original) {
    // With fresh ids, metadata columns are stored like any other.
    Schema schema = TypeUtil.assignIncreasingFreshIds(original);
    OutputFile file = new InMemoryOutputFile();
    List<T> rows = new ArrayList<>();
    try {
      try (DataWriter<Record> writer =
          FormatModelRegistry.<Record, Object>dataWriteBuilder(
                  FileFormat.PARQUET, Record.class, EncryptedFiles.plainAsEncryptedOutput(file))
              .schema(schema)
              .spec(PartitionSpec.unpartitioned())
              .build()) {
        writer.write(records);
      }
      try (CloseableIterable<T> read =
          FormatModelRegistry.<T, Object>readBuilder(
                  FileFormat.PARQUET, engineType(), file.toInputFile())
              .project(schema)
              .build()) {
        read.forEach(rows::add);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return rows;
  }

  private static final class Support implements FileFormatTestSupport {
    @Override
    public FileFormat format() {
      return VORTEX;
    }

    @Override
    public void writeRecordsWithoutFieldIds(OutputFile file, Schema schema, List<Record> records)
        throws IOException {
      DType type = VortexTypes.of(schema.asStruct());
      try (OutputStream stream = file.create();
          VortexWriter writer = VortexWriter.create(stream, type)) {
        for (Record record : records) {
          writer.writeRow(IntStream.range(0, record.size()).mapToObj(record::get).toArray());
        }
        writer.finish();
      }
    }

    @Override
    public Map<String, String> testPropertiesToSet() {
      return Map.of("write.vortex.metadata.origin", "a property");
    }

    @Override
    public boolean checkTestProperties(InputFile file) throws IOException {
      return metadataValue(file, "origin").equals("a property");
    }

    @Override
    public String metadataValue(InputFile input, String key) throws IOException {
      try (VortexFile file = VortexFile.open(new InputFileRangeReader(input))) {
        return new String(file.metadata(key).orElseThrow(), UTF_8);
      }
    }

    @Override
    public String splitSizeProperty() {
      return "write.vortex.split-size-bytes";
    }
  }
}
