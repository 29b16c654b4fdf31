package dev.gyre.iceberg;

import static dev.gyre.iceberg.Fixtures.list;
import static org.apache.iceberg.expressions.Expressions.equal;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.DataTestHelpers;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.inmemory.InMemoryFileIO;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.variants.Variant;
import org.apache.iceberg.variants.Variants;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Tables that Gyre 0.1.0 wrote, which every later version must read. Never write them again.
 *
 * <p>Each got the ids 0 to 399, in the partitions of even and odd ids. Then {@code name} became
 * {@code label}, {@code small} was widened, {@code unit} was added, and the ids 400 to 499 came in
 * compact files. Position deletes took the multiples of 7 below 400, and equality deletes those of
 * 50.
 */
class GoldenTablesTest {
  private static final String LOCATION = "golden://tables/";

  private static Table load(String name) throws IOException {
    Path root = Path.of(System.getProperty("gyre.test.root"), "fixtures", "golden");
    InMemoryFileIO io = new InMemoryFileIO();
    try (Stream<Path> files = Files.walk(root.resolve(name))) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        io.addFile(LOCATION + root.relativize(file), Files.readAllBytes(file));
      }
    }
    String metadata = LOCATION + name + "/metadata/current.metadata.json";
    return new BaseTable(new StaticTableOperations(metadata, io), name);
  }

  private static Record row(Schema schema, int id) {
    Record row = GenericRecord.create(schema);
    for (Types.NestedField column : schema.columns()) {
      boolean isNull = column.isOptional() && !column.name().equals("unit") && id % 11 == 5;
      row.setField(column.name(), isNull ? null : value(column, id));
    }
    return row;
  }

  private static Object value(Types.NestedField column, int id) {
    LocalDateTime at = LocalDateTime.of(1969, 12, 31, 23, 0).plusSeconds(37L * id);
    return switch (column.name()) {
      case "id" -> id;
      case "odd" -> id % 2 == 1;
      case "name", "label" -> "näme " + id % 13;
      case "small" ->
          column.type().equals(Types.LongType.get()) ? (Object) (id - 250L) : (Object) (id - 250);
      case "single" -> id / 8f;
      case "real" -> id % 100 == 1 ? Double.NaN : -id / 100.0;
      case "price" -> BigDecimal.valueOf(id * 101L, 2);
      case "wide" -> BigDecimal.valueOf(id - 250, 4).multiply(BigDecimal.TEN.pow(30));
      case "day" -> LocalDate.of(1500, 1, 1).plusDays(400L * id);
      case "time" -> LocalTime.NOON.plusNanos(1000L * id);
      case "local" -> at;
      case "instant" -> at.atOffset(ZoneOffset.UTC);
      case "nanos" -> at.plusNanos(id);
      case "uuid" -> new UUID(-id, id);
      case "fixed" -> new byte[] {(byte) id, -1};
      case "bytes" -> ByteBuffer.allocate(id % 5);
      case "list" -> Arrays.asList("a" + id, null).subList(0, id % 3);
      case "map" -> Map.of("k" + id % 3, (long) id);
      case "point" -> Fixtures.record(column.type().asStructType(), id * 0.5, "p" + id);
      case "variant" -> Variant.of(Variants.emptyMetadata(), Variants.of(id));
      case "unit" -> id < 400 ? column.initialDefault() : "g";
      default -> throw new AssertionError(column);
    };
  }

  private static List<Record> byId(IcebergGenerics.ScanBuilder scan) {
    return list(scan.build()).stream()
        .sorted(Comparator.comparing(row -> (Integer) row.getField("id")))
        .toList();
  }

  @ParameterizedTest
  @CsvSource({"iceberg-v2, 1438291897877478319, VORTEX", "iceberg-v3, 4936424580576146993, PUFFIN"})
  void holdsItsRows(String name, long snapshot, String positionDeletes) throws IOException {
    Table table = load(name);
    assertThat(table.currentSnapshot().snapshotId()).as("not written again").isEqualTo(snapshot);
    assertThat(list(table.newScan().planFiles()))
        .allMatch(task -> task.file().format() == Fixtures.VORTEX)
        .flatMap(task -> task.deletes().stream().map(d -> d.content() + " " + d.format()).toList())
        .containsOnly("POSITION_DELETES " + positionDeletes, "EQUALITY_DELETES VORTEX");

    List<Record> expected =
        IntStream.range(0, 500)
            .filter(id -> id % 50 != 0 && (id % 7 != 0 || id >= 400))
            .mapToObj(id -> row(table.schema(), id))
            .toList();
    List<Record> read = byId(IcebergGenerics.read(table));
    assertThat(read).hasSameSizeAs(expected);
    DataTestHelpers.assertEquals(table.schema().asStruct(), expected, read);
    assertThat(byId(IcebergGenerics.read(table).where(equal("point.tag", "p402"))))
        .map(row -> row.getField("id"))
        .containsExactly(402);
  }

  @Test
  void versionThreeKeepsItsDefaultAndItsLineage() throws IOException {
    Table table = load("iceberg-v3");
    Schema lineage =
        new Schema(
            table.schema().findField("id"),
            table.schema().findField("unit"),
            MetadataColumns.ROW_ID,
            MetadataColumns.LAST_UPDATED_SEQUENCE_NUMBER);
    assertThat(byId(IcebergGenerics.read(table).project(lineage)).subList(0, 2))
        .map(row -> List.of(row.get(0), row.get(1), row.get(2), row.get(3)))
        .containsExactly(List.of(1, "kg", 200L, 1L), List.of(2, "kg", 1L, 1L));
  }
}
