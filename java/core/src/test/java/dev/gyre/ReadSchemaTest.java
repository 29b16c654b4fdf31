package dev.gyre;

import static dev.gyre.DType.field;
import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Read schemas on their way through JNI. The native tests check conversions and filters. */
class ReadSchemaTest {
  private static final DType LONG = DType.i64().asNullable();
  private static final DType POINT = DType.struct(field("x", DType.u8()), field("y", DType.u8()));
  private static final DType STORED =
      DType.struct(
          field("Id", DType.i32()),
          field("at", DType.timestamp(TimeUnit.NANOSECONDS, "UTC")),
          field("points", DType.map(DType.utf8(), DType.fixedSizeList(POINT, 1))),
          field("row_id", LONG));

  private VortexFile file;

  @BeforeEach
  void write() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (VortexWriter writer = VortexWriter.create(bytes, STORED)) {
      writer.writeRow(7, Instant.EPOCH.minusNanos(1), Map.of("a", List.of(List.of(1, 200))), 50L);
      writer.writeRow(8, Instant.EPOCH.plusNanos(1999), Map.of(), null);
      writer.finish();
    }
    file = VortexFile.open(bytes.toByteArray());
  }

  @AfterEach
  void close() {
    file.close();
  }

  private List<List<Object>> rows(ReadSchema schema, Filter filter) throws IOException {
    List<List<Object>> rows = new ArrayList<>();
    try (Scan scan = file.scan(ScanOptions.builder().schema(schema).filter(filter).build())) {
      assertThat(scan.schema())
          .isEqualTo(
              DType.struct(schema.fields().stream().map(f -> field(f.name(), f.type())).toList()));
      while (scan.next()) {
        for (int row = 0; row < scan.batch().rowCount(); row++) {
          rows.add(scan.batch().row(row));
        }
      }
    }
    return rows;
  }

  private static FieldId id(int id, String name, FieldId... nested) {
    return new FieldId(id, List.of(name), List.of(nested));
  }

  @Test
  void fieldsComeFromEveryOrigin() throws IOException {
    ReadSchema schema =
        ReadSchema.of(
                ReadField.stored("id", LONG),
                ReadField.stored("absent", LONG),
                ReadField.stored("added", LONG).withDefault(Constant.of(Literal.of(5))),
                ReadField.inherited("row_id", 100, true),
                ReadField.group("meta", List.of(ReadField.position("row"))))
            .withLetterCase(ReadSchema.LetterCase.IGNORED);
    assertThat(rows(schema, Filter.TRUE))
        .containsExactly(
            asList(7L, null, 5L, 50L, Map.of("row", 0L)),
            asList(8L, null, 5L, 101L, Map.of("row", 1L)));
  }

  @Test
  void constantsHaveAnyType() throws IOException {
    UUID uuid = new UUID(-1, 2);
    LocalDate day = LocalDate.of(1969, 7, 20);
    Constant entry =
        Constant.ofParts(List.of(Constant.of(Literal.of("k")), Constant.of(Literal.of(day))));
    ReadSchema schema =
        ReadSchema.of(
            ReadField.constant("uuid", DType.uuid(), Constant.of(Literal.of(uuid))),
            ReadField.constant("price", DType.decimal(30, 2), Constant.of(Literal.of(3))),
            ReadField.constant(
                "days", DType.map(DType.utf8(), DType.date()), Constant.ofParts(List.of(entry))));
    List<Object> row = List.of(uuid, new BigDecimal("3.00"), Map.of("k", day));
    assertThat(rows(schema, Filter.TRUE)).containsExactly(row, row);
  }

  @Test
  void idsFindFieldsInsideMapsAndLists() throws IOException {
    ReadField point =
        ReadField.struct(
            "element",
            List.of(ReadField.stored("x", LONG).withId(9), ReadField.stored("b", LONG).withId(6)));
    ReadField map =
        ReadField.map("m", ReadField.stored("key", DType.utf8()), ReadField.list("value", point));
    FieldId element = id(4, "element", id(5, "x"), id(6, "y"));
    ReadSchema schema =
        ReadSchema.of(map.withId(1))
            .withIds(List.of(id(1, "points", id(2, "key"), id(3, "value", element))));
    assertThat(rows(schema, Filter.TRUE)).hasToString("[[{a=[{x=null, b=200}]}], [{}]]");
    assertThat(file.storedTypes(schema))
        .containsEntry(List.of("m", "value", "element", "b"), DType.u8())
        .doesNotContainKey(List.of("m", "value", "element", "x"));
  }

  @Test
  void filtersAndStatisticsSeeConvertedValues() throws IOException {
    ReadField micros = ReadField.stored("at", DType.timestamp(TimeUnit.MICROSECONDS, "UTC"));
    ReadField misfit = ReadField.stored("points", DType.bool());
    ReadSchema schema =
        ReadSchema.of(ReadField.stored("Id", LONG)).withTested(List.of(micros, misfit));
    Instant before = Instant.EPOCH.minusNanos(1000);
    Filter filter = Filter.column("at").equalTo(Literal.of(before));
    assertThat(rows(schema, filter)).containsExactly(List.of(7L));
    assertThat(rows(schema.select("at"), Filter.column("Id").lessThan(Literal.of(8))))
        .containsExactly(List.of(before));

    ColumnStatistics at = file.statistics(schema.select("at")).get(0);
    assertThat(at.min()).contains(Literal.timestamp(-1, TimeUnit.MICROSECONDS));
    assertThat(at.max()).contains(Literal.timestamp(1, TimeUnit.MICROSECONDS));
  }

  @Test
  void aFileThatDoesNotFitIsRefusedByName() {
    ReadSchema required = ReadSchema.of(ReadField.stored("absent", LONG).required());
    assertThatThrownBy(() -> rows(required, Filter.TRUE))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("\"absent\"", "required");
    assertThatThrownBy(() -> rows(ReadSchema.of(), Filter.column("Id").isNull()))
        .hasMessageContaining("the read schema has no field \"Id\"");
    ScanOptions both = ScanOptions.builder().columns("Id").schema(required).build();
    assertThatThrownBy(() -> file.scan(both)).hasMessageContaining("not both");
  }
}
