package dev.gyre.iceberg;

import static dev.gyre.iceberg.Fixtures.column;
import static dev.gyre.iceberg.Fixtures.list;
import static dev.gyre.iceberg.Fixtures.reader;
import static dev.gyre.iceberg.Fixtures.record;
import static dev.gyre.iceberg.Fixtures.row;
import static dev.gyre.iceberg.Fixtures.values;
import static dev.gyre.iceberg.Fixtures.write;
import static dev.gyre.iceberg.Fixtures.writePlain;
import static org.apache.iceberg.expressions.Expressions.equal;
import static org.apache.iceberg.expressions.Expressions.in;
import static org.apache.iceberg.expressions.Expressions.isNull;
import static org.apache.iceberg.expressions.Expressions.lessThan;
import static org.apache.iceberg.types.Types.NestedField.optional;
import static org.apache.iceberg.types.Types.NestedField.required;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.CorruptFileException;
import dev.gyre.DType;
import dev.gyre.Gyre;
import dev.gyre.TimeUnit;
import dev.gyre.iceberg.testing.Watcher;
import java.io.IOException;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.apache.iceberg.FileFormat;
import org.apache.iceberg.MetadataColumns;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.RandomGenericData;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.CloseableIterable;
import org.apache.iceberg.io.CloseableIterator;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.types.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Splits, binding and lifetimes, beyond what Iceberg's suites cover. */
class ReadTest {
  private static final Schema IDS = new Schema(required(1, "id", Types.LongType.get()));
  private static final Schema WITH_POSITION =
      new Schema(IDS.findField(1), MetadataColumns.ROW_POSITION);

  private static InputFile ids(int count) {
    return write(IDS, column(IDS, LongStream.range(0, count).boxed().toArray())).input();
  }

  @ParameterizedTest
  @ValueSource(longs = {97, 1024, 5000, 1 << 20})
  void anyTilingOfTheBytesGivesEachRowOnce(long size) {
    InputFile file = ids(10_000);
    List<Object> read = new ArrayList<>();
    for (long start = 0; start < file.getLength(); start += size) {
      for (Record row : list(reader(file, WITH_POSITION).split(start, size).build())) {
        assertThat(row.get(1)).isEqualTo(row.get(0));
        read.add(row.get(0));
      }
    }
    assertThat(read).isEqualTo(LongStream.range(0, 10_000).boxed().toList());
  }

  @Test
  void positionsSurviveAFilter() {
    Expression filter = in("id", 69_999L, 70_001L);
    assertThat(values(reader(ids(100_000), WITH_POSITION).filter(filter).build(), "_pos"))
        .containsExactly(69_999L, 70_001L);
  }

  @Test
  void aFieldWithAnIdNeverMatchesByName() {
    Schema written = new Schema(optional(1, "data", Types.StringType.get()));
    Schema evolved =
        new Schema(
            optional(2, "data", Types.StringType.get()),
            optional(1, "payload", Types.StringType.get()));
    InputFile file = write(written, column(written, "a", "b")).input();
    assertThat(list(reader(file, evolved).filter(equal("payload", "a")).build()))
        .containsExactly(record(evolved.asStruct(), null, "a"));
    assertThat(list(reader(file, evolved).filter(equal("data", "a")).build())).isEmpty();
    assertThat(list(reader(file, evolved).filter(isNull("data")).build())).hasSize(2);
  }

  @Test
  void bindsByIdInsideListsAndMaps() {
    Types.StructType before =
        Types.StructType.of(
            optional(10, "a", Types.IntegerType.get()),
            optional(11, "b", Types.StringType.get()),
            optional(12, "dropped", Types.StringType.get()));
    Types.StructType after =
        Types.StructType.of(
            optional(11, "a", Types.StringType.get()),
            optional(13, "dropped", Types.StringType.get()),
            optional(10, "b", Types.LongType.get()));
    Types.StructType key =
        Types.StructType.of(
            required(20, "x", Types.IntegerType.get()), required(21, "y", Types.IntegerType.get()));
    Types.StructType swapped = Types.StructType.of(key.field(21), key.field(20));
    Schema written = mapOfLists(key, before);
    Schema read = mapOfLists(swapped, after);
    Object entries = Map.of(record(key, 1, 2), Arrays.asList(record(before, 7, "text", "x"), null));

    assertThat(values(reader(write(written, column(written, entries)).input(), read).build(), "m"))
        .containsExactly(
            Map.of(record(swapped, 2, 1), Arrays.asList(record(after, "text", null, 7L), null)));
  }

  private static Schema mapOfLists(Types.StructType key, Types.StructType element) {
    return new Schema(
        optional(
            1, "m", Types.MapType.ofOptional(2, 3, key, Types.ListType.ofOptional(4, element))));
  }

  @Test
  void aLiteralBeyondThePromotedTypeKeepsTheOldRows() {
    Schema narrow = new Schema(required(1, "id", Types.IntegerType.get()));
    InputFile file = write(narrow, column(narrow, 1, Integer.MAX_VALUE)).input();
    assertThat(values(reader(file, IDS).filter(lessThan("id", 5_000_000_000L)).build(), "id"))
        .containsExactly(1L, (long) Integer.MAX_VALUE);
  }

  @Test
  void widensTheTypesThatOtherWritersUse() throws IOException {
    DType stored =
        DType.struct(
            DType.field("byte", DType.u8()),
            DType.field("int", DType.u32()),
            DType.field("at", DType.timestamp(TimeUnit.SECONDS)),
            DType.field("pair", DType.fixedSizeList(DType.i16(), 2)));
    LocalDateTime at = LocalDateTime.of(1969, 12, 31, 23, 59, 58);
    InputFile file =
        writePlain(new InMemoryOutputFile(), stored, row(200, 4_000_000_000L, at, List.of(1, -2)));
    Schema schema =
        new Schema(
            required(1, "byte", Types.IntegerType.get()),
            required(2, "int", Types.LongType.get()),
            required(3, "at", Types.TimestampType.withoutZone()),
            required(4, "pair", Types.ListType.ofRequired(5, Types.IntegerType.get())));

    assertThat(list(reader(file, schema).filter(lessThan("at", -1_500_000L)).build()))
        .containsExactly(record(schema.asStruct(), 200, 4_000_000_000L, at, List.of(1, -2)));
    assertThat(list(reader(file, schema).filter(equal("at", -1_500_000L)).build())).isEmpty();
  }

  @Test
  void refusesATypeThatWouldLoseValues() {
    Schema narrow = new Schema(required(1, "id", Types.IntegerType.get()));
    assertThatThrownBy(() -> list(reader(ids(1), narrow).build()))
        .hasMessageEndingWith("column \"id\": the file holds i64, which cannot be read as i32");

    Schema nanos = new Schema(required(1, "at", Types.TimestampNanoType.withoutZone()));
    Schema micros = new Schema(required(1, "at", Types.TimestampType.withoutZone()));
    InputFile file = write(nanos, column(nanos, LocalDateTime.of(2020, 1, 2, 3, 4))).input();
    assertThatThrownBy(() -> list(reader(file, micros).build()))
        .hasMessageContainingAll("column 'at'", "cannot be read as Iceberg's timestamp");
  }

  @Test
  void findsAColumnInAnotherLetterCaseUnlessThereAreTwo() throws IOException {
    DType.Field upper = DType.field("ID", DType.i64());
    InputFile one = writePlain(new InMemoryOutputFile(), DType.struct(upper), row(1), row(2));
    assertThat(values(reader(one, IDS).filter(equal("id", 2)).build(), "id")).containsExactly(2L);

    DType both = DType.struct(upper, DType.field("id", DType.i64()));
    InputFile two = writePlain(new InMemoryOutputFile(), both, row(1, 2));
    assertThat(values(reader(two, IDS).caseSensitive(true).build(), "id")).containsExactly(2L);
    assertThatThrownBy(() -> list(reader(two, IDS).caseSensitive(false).build()))
        .hasMessageContainingAll("column \"id\": several of", "[\"ID\", \"id\"]");
  }

  @Test
  void shallowCopiesOfAReusedRecordKeepTheirValues() {
    Schema schema =
        new Schema(
            required(1, "b", Types.BinaryType.get()),
            required(2, "l", Types.ListType.ofRequired(3, Types.StringType.get())),
            required(4, "s", Types.StructType.of(required(5, "x", Types.IntegerType.get()))));
    List<Record> records = RandomGenericData.generate(schema, 50, 1);
    CloseableIterable<Record> reused =
        reader(write(schema, records).input(), schema).reuseContainers().filter(null).build();
    assertThat(list(CloseableIterable.transform(reused, Record::copy))).isEqualTo(records);
  }

  @Test
  void closingEitherTheIteratorOrTheIterableFreesTheScan() throws IOException {
    Watcher watcher = new Watcher();
    InputFile file = watcher.watch(ids(100_000));
    CloseableIterator<Record> iterator = reader(file, IDS).build().iterator();
    iterator.next();
    assertThat(Gyre.liveHandles()).isPositive();
    iterator.close();
    assertThat(Gyre.liveHandles()).isZero();

    try (CloseableIterable<Record> iterable = reader(file, IDS).build()) {
      iterable.iterator().next();
      iterable.iterator().next();
    }
    assertThat(Gyre.liveHandles()).isZero();
    assertThat(watcher.openStreams).hasValue(0);
  }

  @Test
  void aFailedReadReachesTheCallerAndNeverLooksLikeTheEnd() {
    Schema schema = new Schema(required(1, "id", Types.DoubleType.get()));
    Watcher watcher = new Watcher();
    InputFile file =
        watcher.watch(
            write(schema, column(schema, new Random(1).doubles(300_000).boxed().toArray()))
                .input());
    Iterator<Record> rows = reader(file, schema).build().iterator();
    IOException failure = new IOException("The disk is gone");
    watcher.hook =
        request -> {
          throw failure;
        };

    assertThatThrownBy(() -> rows.forEachRemaining(row -> {})).hasRootCause(failure);
    assertThatThrownBy(rows::hasNext).hasMessageContaining("closed");
    assertThatThrownBy(() -> reader(file, schema).build().iterator()).hasRootCause(failure);
    assertThat(Gyre.liveHandles()).isZero();
  }

  @Test
  void aSmallFileCostsOneRequest() {
    Watcher watcher = new Watcher();
    InputFile file = watcher.watch(ids(1000));
    assertThat(list(reader(file, IDS).build())).hasSize(1000);
    assertThat(watcher.requests).hasValue(1);
  }

  @Test
  void aFileThatIsNotVortexIsNamed() {
    InputFile parquet = write(FileFormat.PARQUET, IDS, column(IDS, 1L), builder -> builder).input();
    assertThatThrownBy(() -> list(reader(parquet, IDS).build()))
        .isInstanceOf(CorruptFileException.class)
        .hasMessageContaining(parquet.location());
  }
}
