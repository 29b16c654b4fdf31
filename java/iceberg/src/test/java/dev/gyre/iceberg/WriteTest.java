package dev.gyre.iceberg;

import static dev.gyre.iceberg.Fixtures.VORTEX;
import static dev.gyre.iceberg.Fixtures.append;
import static dev.gyre.iceberg.Fixtures.column;
import static dev.gyre.iceberg.Fixtures.finish;
import static dev.gyre.iceberg.Fixtures.list;
import static dev.gyre.iceberg.Fixtures.reader;
import static dev.gyre.iceberg.Fixtures.record;
import static dev.gyre.iceberg.Fixtures.table;
import static dev.gyre.iceberg.Fixtures.write;
import static dev.gyre.iceberg.Fixtures.writer;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import dev.gyre.DType;
import dev.gyre.Gyre;
import dev.gyre.TimeUnit;
import dev.gyre.VortexFile;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.GenericFileWriterFactory;
import org.apache.iceberg.data.RandomGenericData;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.deletes.PositionDelete;
import org.apache.iceberg.deletes.PositionDeleteWriter;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.encryption.EncryptedOutputFile;
import org.apache.iceberg.encryption.EncryptingFileIO;
import org.apache.iceberg.encryption.EncryptionTestHelpers;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.OutputFileFactory;
import org.apache.iceberg.io.RollingDataWriter;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.TypeUtil;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ContentFileUtil;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** What goes into files and manifests, beyond what Iceberg's suites cover. */
class WriteTest {
  private static final Schema NOISE =
      new Schema(
          required(1, "id", Types.LongType.get()), required(2, "noise", Types.LongType.get()));

  /** About eight bytes a row, whatever the encoding. */
  private static Iterable<Record> noise(int rows) {
    Random random = new Random(1);
    return () ->
        LongStream.range(0, rows)
            .mapToObj(id -> record(NOISE.asStruct(), id, random.nextLong()))
            .iterator();
  }

  @Test
  void followsTheConventionsOfTheProposalToIceberg() throws IOException {
    Schema schema =
        new Schema(
            required(1, "u", Types.UUIDType.get()),
            optional(2, "t", Types.TimeType.get()),
            optional(3, "z", Types.TimestampNanoType.withZone()),
            optional(4, "g", Types.GeometryType.crs84()),
            optional(5, "nothing", Types.UnknownType.get()),
            required(6, "v", Types.VariantType.get()));
    try (VortexFile file =
        VortexFile.open(new InputFileRangeReader(write(schema, List.of()).input()))) {
      assertThat(file.schema())
          .isEqualTo(
              DType.struct(
                  DType.field("u", DType.uuid()),
                  DType.field("t", DType.time(TimeUnit.MICROSECONDS).asNullable()),
                  DType.field("z", DType.timestamp(TimeUnit.NANOSECONDS, "UTC").asNullable()),
                  DType.field("g", DType.binary().asNullable()),
                  DType.field("v", DType.variant())));
      String json = new String(file.metadata("iceberg.schema").orElseThrow(), UTF_8);
      assertThat(SchemaParser.fromJson(json).asStruct()).isEqualTo(schema.asStruct());
    }
  }

  @Test
  void metricsEqualParquetsForEveryOrderedTypeAtEveryDepth() {
    AtomicInteger ids = new AtomicInteger();
    List<Types.NestedField> leaves =
        Stream.of(
                "boolean",
                "int",
                "long",
                "float",
                "double",
                "decimal(9,2)",
                "decimal(38,10)",
                "date",
                "time",
                "timestamp",
                "timestamptz",
                "timestamp_ns",
                "string",
                "binary",
                "fixed[20]")
            .map(
                type ->
                    optional(
                        ids.incrementAndGet(), "c" + ids.get(), Types.fromPrimitiveString(type)))
            .toList();
    List<Types.NestedField> columns = new ArrayList<>(leaves);
    columns.add(
        optional(
            100,
            "nested",
            TypeUtil.assignFreshIds(Types.StructType.of(leaves), ids::incrementAndGet)));
    Schema schema = new Schema(columns);
    List<Record> records = RandomGenericData.generate(schema, 500, 1);

    DataFile vortex = write(schema, records).entry();
    DataFile parquet = write(FileFormat.PARQUET, schema, records, builder -> builder).entry();
    assertThat(vortex.lowerBounds()).hasSize(30).isEqualTo(parquet.lowerBounds());
    assertThat(vortex.upperBounds()).isEqualTo(parquet.upperBounds());
    assertThat(vortex.valueCounts()).isEqualTo(parquet.valueCounts());
    assertThat(vortex.nullValueCounts()).isEqualTo(parquet.nullValueCounts());
    assertThat(vortex.nanValueCounts()).isEqualTo(parquet.nanValueCounts());
    assertThat(vortex.columnSizes()).containsOnlyKeys(parquet.columnSizes().keySet());
  }

  @Test
  void uuidsHaveBoundsOnlyWhereBothOrdersAgree() {
    Schema schema = new Schema(required(1, "u", Types.UUIDType.get()));
    DataFile agree = write(schema, column(schema, new UUID(-1, 9), new UUID(-1, 2))).entry();
    assertThat(Conversions.<UUID>fromByteBuffer(Types.UUIDType.get(), agree.lowerBounds().get(1)))
        .isEqualTo(new UUID(-1, 2));
    // The middle value is the least for Iceberg, though both ends are in the same order for it.
    List<Record> disagree = column(schema, new UUID(1, 1), new UUID(1, -1), new UUID(2, 1));
    assertThat(write(schema, disagree).entry().lowerBounds()).isEmpty();
  }

  @Test
  void aPositionDeleteFileNamesItsDataFileInFull() throws IOException {
    String path = "s3://bucket/" + "long/".repeat(100) + "data.vortex";
    PositionDeleteWriter<Record> deletes =
        FormatModelRegistry.<Record>positionDeleteWriteBuilder(
                VORTEX, EncryptedFiles.plainAsEncryptedOutput(new InMemoryOutputFile()))
            .spec(PartitionSpec.unpartitioned())
            .build();
    try (deletes) {
      deletes.write(PositionDelete.<Record>create().set(path, 3));
    }
    assertThat(ContentFileUtil.referencedDataFileLocation(deletes.toDeleteFile())).isEqualTo(path);
  }

  @Test
  void oneLargeFileGivesBalancedTasks() throws IOException {
    Table table =
        table(
            NOISE, PartitionSpec.unpartitioned(), Map.of("write.vortex.split-size-bytes", "2930k"));
    DataFile file = append(table, noise(1_000_000));
    assertThat(file.splitOffsets()).hasSize(4);

    for (FileScanTask task : list(table.newScan().planFiles()).get(0).split(Long.MAX_VALUE)) {
      CloseableIterable<Record> rows =
          reader(table.io().newInputFile(file), new Schema())
              .split(task.start(), task.length())
              .build();
      assertThat(list(rows).size()).isBetween(225_000, 275_000);
    }
  }

  @Test
  void rollsNearTheTargetSize() throws IOException {
    Table table = table(NOISE, PartitionSpec.unpartitioned(), Map.of());
    long target = 2 << 20;
    RollingDataWriter<Record> rolling =
        new RollingDataWriter<>(
            new GenericFileWriterFactory.Builder(table).build(),
            OutputFileFactory.builderFor(table, 0, 0).build(),
            table.io(),
            target,
            table.spec(),
            null);
    try (rolling) {
      rolling.write(noise(1_000_000));
    }
    List<DataFile> files = rolling.result().dataFiles();
    assertThat(files.subList(0, files.size() - 1))
        .hasSizeGreaterThan(2)
        .allSatisfy(
            file -> assertThat(file.fileSizeInBytes()).isCloseTo(target, within(target / 5)));
  }

  @ParameterizedTest
  @CsvSource({
    "write.vortex.compact, yes, true or false",
    "write.vortex.layout, fast, scan or random-access",
    "write.vortex.split-size-bytes, 64 rows, a number of bytes",
    "write.vortex.split-size-bytes, 0, a number of bytes",
    "write.vortex.column.absent.compact, maybe, true or false",
    "write.vortex.compcat, true, split-size-bytes",
    "write.vortex.edition, 1999, core2025"
  })
  void aBadPropertyIsNamedWithItsChoices(String key, String value, String choices) {
    assertThatThrownBy(() -> write(VORTEX, NOISE, noise(1), builder -> builder.set(key, value)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll(key, choices);
  }

  @Test
  void propertiesReachTheWriter() {
    Schema schema = new Schema(required(1, "text", Types.StringType.get()));
    Object[] text =
        IntStream.range(0, 20_000).mapToObj(i -> ("line " + i / 3).repeat(9) + i).toArray();
    Function<String, Long> size =
        key ->
            write(
                    VORTEX,
                    schema,
                    column(schema, text),
                    builder -> builder.set("write.vortex.light", "true").set(key, "true"))
                .entry()
                .fileSizeInBytes();
    long plain = size.apply("write.vortex.column.absent.compact");
    assertThat(size.apply("write.vortex.compact")).isLessThan(plain);
    assertThat(size.apply("write.vortex.column.text.compact")).isLessThan(plain);
  }

  static Stream<Arguments> badValues() {
    return Stream.of(
        Arguments.of("string", null, "cannot hold a null"),
        Arguments.of("string", "\uD800", "bad"),
        Arguments.of("int", "007", "cannot hold a java.lang.String"),
        Arguments.of("fixed[2]", new byte[3], "cannot hold 3 bytes"),
        Arguments.of("decimal(3,1)", new BigDecimal("1.25"), "cannot hold the decimal 1.25"));
  }

  @ParameterizedTest
  @MethodSource("badValues")
  void aFailedAppenderFreesItselfAndCannotBeCommitted(String type, Object value, String message)
      throws IOException {
    Schema schema = new Schema(required(1, "bad", Types.fromPrimitiveString(type)));
    DataWriter<Record> writer = writer(VORTEX, new InMemoryOutputFile(), schema).build();
    assertThatThrownBy(() -> writer.write(record(schema.asStruct(), value)))
        .hasMessageContainingAll("'bad'", message);
    assertThat(Gyre.liveHandles()).isZero();
    assertThatThrownBy(writer::close).hasMessageContaining("after a failed write");
  }

  @Test
  void anEncryptedFileIsUnreadableInStorageAndSplitsByItsStoredLength() throws IOException {
    InMemoryFileIO storage = new InMemoryFileIO();
    EncryptingFileIO io =
        EncryptingFileIO.combine(storage, EncryptionTestHelpers.createEncryptionManager());
    EncryptedOutputFile output = io.newEncryptingOutputFile("secret.vortex");
    DataFile file =
        finish(
            FormatModelRegistry.<Record, Object>dataWriteBuilder(VORTEX, Record.class, output)
                .schema(NOISE)
                .spec(PartitionSpec.unpartitioned())
                .keyMetadata(output.keyMetadata())
                .build(),
            noise(300_000));

    try (InputStream stored = storage.newInputFile("secret.vortex").newStream()) {
      assertThat(new String(stored.readAllBytes(), ISO_8859_1))
          .hasSize((int) file.fileSizeInBytes())
          .doesNotContain("VTXF", "iceberg.schema");
    }
    long plaintext = io.newInputFile(file).getLength();
    List<Long> cuts = List.of(0L, plaintext / 3, plaintext + 1, file.fileSizeInBytes());
    List<Record> read = new ArrayList<>();
    for (int i = 1; i < cuts.size(); i++) {
      long start = cuts.get(i - 1);
      read.addAll(
          list(reader(io.newInputFile(file), NOISE).split(start, cuts.get(i) - start).build()));
    }
    assertThat(read).isEqualTo(list(CloseableIterable.withNoopClose(noise(300_000))));
  }
}
