package dev.gyre.iceberg.flink;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.flink.table.data.GenericArrayData;
import org.apache.flink.table.data.GenericMapData;
import org.apache.flink.table.data.GenericRowData;
import org.apache.flink.table.data.RowData;
import org.apache.flink.table.data.StringData;
import org.apache.flink.table.data.TimestampData;
import org.apache.flink.table.runtime.typeutils.RowDataSerializer;
import org.apache.flink.table.types.logical.RowType;
import org.apache.flink.table.types.logical.utils.LogicalTypeParser;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.encryption.EncryptedFiles;
import org.apache.iceberg.formats.FormatModelRegistry;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.DataWriter;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;

/** Rows whose Flink types are not the ones that Iceberg would choose for its own. */
class EngineTypesTest {
  private static final FileFormat VORTEX = FileFormat.fromString("vortex");
  private static final Type INT = Types.IntegerType.get();
  private static final Type STRING = Types.StringType.get();

  private static Schema schema(Type... types) {
    return new Schema(
        IntStream.range(0, types.length)
            .mapToObj(i -> Types.NestedField.optional(i + 1, "c" + i, types[i]))
            .toList());
  }

  /** Writes the rows in their binary form, in which a value read as another type is garbage. */
  private static InputFile write(Schema schema, String flinkType, List<RowData> rows)
      throws IOException {
    RowType type =
        (RowType) LogicalTypeParser.parse(flinkType, EngineTypesTest.class.getClassLoader());
    RowDataSerializer serializer = new RowDataSerializer(type);
    InMemoryOutputFile file = new InMemoryOutputFile();
    try (DataWriter<RowData> writer =
        FormatModelRegistry.<RowData, RowType>dataWriteBuilder(
                VORTEX, RowData.class, EncryptedFiles.plainAsEncryptedOutput(file))
            .schema(schema)
            .engineSchema(type)
            .spec(PartitionSpec.unpartitioned())
            .build()) {
      rows.forEach(row -> writer.write(serializer.toBinaryRow(row)));
    }
    return file.toInputFile();
  }

  @Test
  void narrowerTypesKeepTheirValues() throws IOException {
    Schema schema =
        schema(
            INT,
            Types.ListType.ofOptional(10, INT),
            Types.LongType.get(),
            Types.DoubleType.get(),
            Types.TimestampType.withoutZone(),
            Types.TimeType.get(),
            Types.MapType.ofOptional(11, 12, STRING, INT));
    LocalDateTime moment = LocalDateTime.parse("1969-12-31T23:59:59.999");
    RowData row =
        GenericRowData.of(
            (byte) -1,
            new GenericArrayData(new short[] {-2, 3}),
            -4,
            0.5f,
            TimestampData.fromLocalDateTime(moment),
            1001,
            new GenericMapData(Map.of(StringData.fromString("k"), 2)));
    String flinkType =
        "ROW<c0 TINYINT, c1 ARRAY<SMALLINT>, c2 INT, c3 FLOAT, c4 TIMESTAMP(3), c5 TIME(3),"
            + " c6 MULTISET<STRING>>";

    try (CloseableIterable<Record> records =
        FormatModelRegistry.<Record, Void>readBuilder(
                VORTEX, Record.class, write(schema, flinkType, List.of(row)))
            .project(schema)
            .build()) {
      Record read = records.iterator().next();
      LocalTime time = LocalTime.parse("00:00:01.001");
      assertThat(IntStream.range(0, read.size()).mapToObj(read::get))
          .containsExactly(-1, List.of(-2, 3), -4L, 0.5, moment, time, Map.of("k", 2));
    }
  }

  @Test
  void whatWouldBeMisstoredIsRefused() {
    assertThatThrownBy(() -> write(schema(INT, INT), "ROW<c1 INT, c0 INT>", List.of()))
        .hasMessage("Flink's rows have the fields [c1, c0], where the table has [c0, c1]");
    RowData late =
        GenericRowData.of(TimestampData.fromLocalDateTime(LocalDateTime.of(2263, 1, 1, 0, 0)));
    Schema nanos = schema(Types.TimestampNanoType.withoutZone());
    assertThatThrownBy(() -> write(nanos, "ROW<c0 TIMESTAMP(9)>", List.of(late)))
        .hasMessageContaining("2263-01-01T00:00 is out of range for Iceberg's timestamp_ns");
  }

  @Test
  void stringsOutliveTheirBatch() throws IOException {
    Schema schema = schema(STRING, STRING);
    List<String> texts = IntStream.range(0, 30_000).mapToObj(i -> "row " + i).toList();
    List<RowData> rows = new ArrayList<>();
    for (String text : texts) {
      rows.add(
          GenericRowData.of(
              StringData.fromString(text), StringData.fromString(text.substring(0, 5))));
    }
    List<StringData> kept = new ArrayList<>();
    try (CloseableIterable<RowData> read =
        FormatModelRegistry.<RowData, RowType>readBuilder(
                VORTEX, RowData.class, write(schema, "ROW<c0 STRING, c1 STRING>", rows))
            .project(schema)
            .reuseContainers()
            .build()) {
      read.forEach(row -> kept.addAll(List.of(row.getString(0), row.getString(1))));
    }
    assertThat(kept.stream().map(StringData::toString).toList())
        .isEqualTo(
            texts.stream().flatMap(text -> List.of(text, text.substring(0, 5)).stream()).toList());
  }
}
