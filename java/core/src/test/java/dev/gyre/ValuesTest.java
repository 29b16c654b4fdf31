package dev.gyre;

import static dev.gyre.DType.field;
import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.Year;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.arrow.memory.util.Float16;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ValuesTest {
  private static final DType POINT =
      DType.struct(field("x", DType.i32()), field("tags", DType.list(DType.utf8().asNullable())));

  private static Arguments values(DType type, Object... values) {
    return arguments(type, List.of(values));
  }

  private static Arguments decimals(int precision, int scale) {
    BigDecimal most = new BigDecimal(BigInteger.TEN.pow(precision).subtract(BigInteger.ONE), scale);
    return values(
        DType.decimal(precision, scale), most, most.negate(), BigDecimal.valueOf(-1, scale));
  }

  static Stream<Arguments> everyType() {
    return Stream.of(
        values(DType.bool(), true, false),
        values(DType.i8(), Byte.MIN_VALUE, Byte.MAX_VALUE),
        values(DType.i16(), Short.MIN_VALUE, Short.MAX_VALUE),
        values(DType.i32(), Integer.MIN_VALUE, Integer.MAX_VALUE),
        values(DType.i64(), Long.MIN_VALUE, Long.MAX_VALUE),
        values(DType.u8(), (short) 0, (short) 200),
        values(DType.u16(), 0, 65_535),
        values(DType.u32(), 0L, 4_294_967_295L),
        values(DType.u64(), BigInteger.ZERO, new BigInteger("18446744073709551615")),
        values(DType.f16(), -0f, 65_504f, 0x1p-24f, Float.NEGATIVE_INFINITY),
        values(DType.f32(), -0f, Float.MIN_VALUE, Float.NaN),
        values(DType.f64(), -0.0, Double.MAX_VALUE, Double.NaN),
        decimals(5, -2),
        decimals(18, 2),
        decimals(19, 0),
        decimals(38, 10),
        decimals(76, 76),
        values(DType.utf8(), "", "\0é😀"),
        values(DType.json(), "{}", "[1]"),
        values(DType.binary(), new byte[0], new byte[] {-63, 0}),
        values(DType.date(), LocalDate.of(1, 1, 1), LocalDate.of(9999, 12, 31)),
        values(DType.date(TimeUnit.MILLISECONDS), LocalDate.of(1969, 12, 31)),
        values(DType.time(TimeUnit.SECONDS), LocalTime.of(23, 59, 59)),
        values(DType.time(TimeUnit.NANOSECONDS), LocalTime.MIN, LocalTime.MAX),
        values(
            DType.timestamp(TimeUnit.MICROSECONDS),
            LocalDateTime.parse("1969-12-31T23:59:59.999999")),
        values(
            DType.timestamp(TimeUnit.NANOSECONDS, "UTC"),
            Instant.EPOCH.plusNanos(Long.MIN_VALUE),
            Instant.EPOCH.plusNanos(Long.MAX_VALUE)),
        values(DType.uuid(), new UUID(-1, 1)),
        values(
            DType.list(DType.list(DType.i32()).asNullable()), List.of(), asList(List.of(1), null)),
        values(DType.fixedSizeList(DType.f32(), 2), new float[] {1, 2}, new float[] {3, 4}),
        values(DType.fixedSizeList(POINT, 1), List.of(Map.of("x", 1, "tags", List.of()))),
        values(
            DType.map(DType.utf8(), POINT),
            Map.of(),
            Map.of("k", Map.of("x", 1, "tags", asList("a", null)))),
        values(POINT, Map.of("x", 7, "tags", List.of("b"))));
  }

  @ParameterizedTest
  @MethodSource("everyType")
  void valuesAndNullsRoundTripPastOneBatch(DType type, List<Object> samples) throws IOException {
    Random random = new Random(7);
    List<Object> values = new ArrayList<>();
    for (int row = 0; row < 5000; row++) {
      // The stretch without nulls shows that none is left over from the batch before.
      values.add(
          row < 3000 && random.nextInt(4) == 0
              ? null
              : samples.get(random.nextInt(samples.size())));
    }
    byte[] file = Samples.column(type.asNullable(), values.toArray());
    assertThat(Samples.values(file, ScanOptions.builder().batchRows(1000)))
        .containsExactlyElementsOf(values);
  }

  @Test
  void unionsAndVariantsRoundTrip() throws IOException {
    DType union =
        new DType.Union(
            List.of(field("n", DType.i32()), field("s", DType.utf8())), List.of(200, 3), true);
    byte[] file = Samples.column(union, Map.entry("s", "x"), null, Map.entry("n", 1));
    assertThat(Samples.values(file, ScanOptions.builder())).containsExactly("x", null, 1);

    byte[] noKeys = {1, 0, 0};
    byte[] int8 = {0x0c, 42};
    try (VortexFile variants =
        VortexFile.open(
            Samples.column(DType.variant().asNullable(), null, List.of(noKeys, int8)))) {
      Vector column = variants.take(0, 1).column(0);
      assertThat(column.isNull(0)).isTrue();
      assertThat(column.child(1).getBytes(1)).isEqualTo(int8);
    }
  }

  private static final class Years implements ExtensionType<Year> {
    @Override
    public String id() {
      return "example.year";
    }

    @Override
    public Class<Year> valueClass() {
      return Year.class;
    }

    @Override
    public Year decode(DType.Extension type, Object stored) {
      return Year.of((Short) stored);
    }

    @Override
    public Object encode(DType.Extension type, Year value) {
      return value.getValue();
    }
  }

  @Test
  void aRegisteredExtensionHasTheCallersClass() throws IOException {
    DType type =
        DType.list(new DType.Extension("example.year", DType.i16().asNullable(), new byte[] {7}));
    List<Year> years = asList(Year.of(1999), null);
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    WriteOptions options =
        WriteOptions.builder().editions(List.of("none")).extension(new Years()).build();
    try (VortexWriter writer = VortexWriter.create(bytes, type, options)) {
      writer.writeRow(years);
      writer.finish();
    }
    OpenOptions registered = OpenOptions.builder().extension(new Years()).build();
    try (VortexFile file = VortexFile.open(bytes.toByteArray(), registered)) {
      assertThat(file.schema()).isEqualTo(type);
      assertThat(file.take(0).row(0)).containsExactly(years);
    }
    byte[] other = Samples.column(new DType.Extension("example.other", DType.i8(), new byte[0]), 1);
    assertThatThrownBy(() -> VortexFile.open(other, registered))
        .isInstanceOf(UnsupportedFeatureException.class)
        .hasMessageContaining("example.other");
  }

  static Stream<Arguments> unfit() {
    return Stream.of(
        arguments(DType.i32(), null),
        arguments(DType.i8(), 128),
        arguments(DType.u32(), -1),
        arguments(DType.i64(), 1.5),
        arguments(DType.f32(), 0.1),
        arguments(DType.f16(), 70_000f),
        arguments(DType.decimal(4, 2), new BigDecimal("1.234")),
        arguments(DType.decimal(4, 2), new BigDecimal("1e999999999")),
        arguments(DType.utf8(), 7),
        arguments(DType.utf8(), "half \ud83d"),
        arguments(DType.timestamp(TimeUnit.SECONDS, "UTC"), Instant.ofEpochMilli(1)),
        arguments(DType.timestamp(TimeUnit.NANOSECONDS, "UTC"), Instant.MAX),
        arguments(DType.timestamp(TimeUnit.SECONDS), Instant.EPOCH),
        arguments(DType.fixedSizeList(DType.f32(), 2), new float[3]),
        arguments(POINT, Map.of("x", 1, "tags", List.of(), "typo", 2)));
  }

  @ParameterizedTest
  @MethodSource("unfit")
  void aValueIsRefusedRatherThanChanged(DType type, Object value) {
    assertThatThrownBy(() -> Samples.column(type, new Object[] {value}))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("Column 'v'");
  }

  @Test
  void embeddingsAndBlobsCopyIntoTheCallersStorage() throws IOException {
    try (VortexFile lists =
            VortexFile.open(
                Samples.column(DType.list(DType.f32()), new float[] {1}, new float[] {2, 3}));
        VortexFile blobs =
            VortexFile.open(Samples.column(DType.binary(), new byte[] {1}, new byte[] {2, 3}))) {
      float[] floats = new float[3];
      assertThat(lists.take(0, 1).column(0).copyFloats(1, floats, 1)).isEqualTo(2);
      assertThat(floats).containsExactly(0, 2, 3);
      ByteBuffer buffer = ByteBuffer.allocateDirect(8);
      assertThat(blobs.take(0, 1).column(0).copyBytes(1, buffer)).isEqualTo(2);
      assertThat(buffer.flip()).isEqualTo(ByteBuffer.wrap(new byte[] {2, 3}));
    }
  }

  @Test
  void everyHalfWidensAsInArrowAndNarrowsBack() {
    for (int bits = 0; bits <= 0xffff; bits++) {
      float wide = HalfFloats.toFloat((short) bits);
      assertThat((Object) wide).isEqualTo(Float16.toFloat((short) bits));
      if (!Float.isNaN(wide)) {
        assertThat(HalfFloats.exact(wide)).contains((short) bits);
      }
    }
  }

  @Test
  void aMistakeAboutATypeNamesItsCure() throws IOException {
    try (VortexFile file = VortexFile.open(Samples.column(DType.i32(), 5))) {
      assertThatThrownBy(() -> file.take(0).column(0).getLong(0))
          .isInstanceOf(IllegalStateException.class)
          .hasMessage("A vector of i32 cannot be read with getLong: use getInt, or getObject");
      Filter text = Filter.column("v").equalTo(Literal.of("5"));
      assertThatThrownBy(() -> file.scan(ScanOptions.builder().filter(text).build()))
          .hasMessageEndingWith("i32 cannot be compared with the text \"5\"; use a number");
    }
    try (VortexFile file = VortexFile.open(Samples.column(DType.utf8(), "abc"))) {
      assertThatThrownBy(() -> file.take(0).column(0).getByte(0)).hasMessageContaining("getString");
    }
    DType micros = DType.timestamp(TimeUnit.MICROSECONDS, "UTC");
    assertThatThrownBy(() -> Samples.column(micros, Instant.ofEpochSecond(1, 1)))
        .hasMessageContainingAll(
            "'v'", "finer than MICROSECONDS", "truncatedTo(ChronoUnit.MICROS)");
    assertThatThrownBy(() -> Samples.column(micros, LocalDateTime.of(2001, 2, 3, 4, 5)))
        .hasMessageEndingWith("it takes a value of class Instant");
  }
}
