package dev.gyre;

import static dev.gyre.DType.field;
import static dev.gyre.Filter.Op.GE;
import static dev.gyre.Filter.Op.LE;
import static dev.gyre.Filter.Op.NE;
import static dev.gyre.Filter.Op.NULL_SAFE_EQ;
import static dev.gyre.Filter.column;
import static java.lang.Double.NaN;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;

/** Each kind of filter and literal means in the native scan what it says in Java. */
class FilterTest {
  private static final Filter.Column V = column("v");

  private static List<Object> kept(byte[] file, Filter filter) throws IOException {
    return Samples.values(file, ScanOptions.builder().filter(filter));
  }

  @Test
  void nullsFollowThreeValuedLogic() throws IOException {
    byte[] file = Samples.column(DType.i32().asNullable(), null, 1, 2);
    Literal one = Literal.of(1);
    assertThat(kept(file, V.compare(NULL_SAFE_EQ, one).not())).containsExactly(null, 2);
    assertThat(kept(file, V.in(List.of(one, Literal.NULL)))).containsExactly(1);
    assertThat(kept(file, V.in(List.of(one, Literal.NULL)).not())).isEmpty();
    assertThat(kept(file, V.in(List.of(one)).not())).containsExactly(2);
    assertThat(kept(file, V.isNull().or(V.greaterThan(one)))).containsExactly(null, 2);
    assertThat(kept(file, V.isNotNull().and(V.compare(LE, one)))).containsExactly(1);
    assertThat(kept(file, V.lessThan(Literal.of(5_000_000_000L)))).containsExactly(1, 2);
    assertThat(kept(file, Filter.FALSE)).isEmpty();
  }

  @Test
  void theCallerChoosesTheFloatRules() throws IOException {
    byte[] file = Samples.column(DType.f64(), -0.0, 0.0, 1.0, NaN);
    Filter zero = V.equalTo(Literal.of(0.0));
    assertThat(kept(file, zero)).containsExactly(-0.0, 0.0);
    assertThat(
            Samples.values(
                file,
                ScanOptions.builder().filter(zero).floatRules(ScanOptions.FloatRules.TOTAL_ORDER)))
        .containsExactly(0.0);
    assertThat(kept(file, V.greaterThan(Literal.of(100.0)))).containsExactly(NaN);
    assertThat(kept(file, V.isNaN())).containsExactly(NaN);
  }

  @Test
  void literalsAreNeverRounded() throws IOException {
    BigDecimal low = new BigDecimal("-100.00");
    BigDecimal high = new BigDecimal("100.01");
    byte[] decimals = Samples.column(DType.decimal(7, 2), low, high);
    assertThat(kept(decimals, V.equalTo(Literal.of(new BigDecimal("-1e2"))))).containsExactly(low);
    assertThat(kept(decimals, V.greaterThan(Literal.of(new BigDecimal("100.005")))))
        .containsExactly(high);
    assertThat(kept(decimals, V.lessThan(Literal.of(new BigDecimal("1e20"))))).hasSize(2);

    Instant one = Instant.ofEpochSecond(-2);
    byte[] seconds =
        Samples.column(DType.timestamp(TimeUnit.SECONDS, "UTC"), one, one.plusSeconds(1));
    Literal between = Literal.of(one.plusMillis(500));
    assertThat(kept(seconds, V.lessThan(between))).containsExactly(one);
    assertThat(kept(seconds, V.compare(NE, between))).hasSize(2);
    assertThat(kept(seconds, V.equalTo(between))).isEmpty();
  }

  @Test
  void otherLiteralsFindTheirValue() throws IOException {
    UUID uuid = UUID.fromString("f81d4fae-7dec-11d0-a765-00a0c91e6bf6");
    LocalDate date = LocalDate.of(1500, 3, 1);
    assertThat(
            kept(Samples.column(DType.uuid(), new UUID(1, 2), uuid), V.equalTo(Literal.of(uuid))))
        .containsExactly(uuid);
    assertThat(
            kept(
                Samples.column(DType.date(), date.minusDays(1), date),
                V.compare(GE, Literal.of(date))))
        .containsExactly(date);
    assertThat(
            kept(
                Samples.column(DType.time(TimeUnit.MILLISECONDS), LocalTime.MIN, LocalTime.NOON),
                V.equalTo(Literal.of(LocalTime.NOON))))
        .containsExactly(LocalTime.NOON);
    assertThat(kept(Samples.column(DType.bool(), true, false), V.equalTo(Literal.of(false))))
        .containsExactly(false);
    byte[] high = {-1};
    assertThat(
            kept(
                Samples.column(DType.binary(), new byte[] {1}, high),
                V.greaterThan(Literal.of(new byte[] {2}))))
        .containsExactly((Object) high);
  }

  @Test
  void textStaysText() throws IOException {
    String awkward = "a\0'\"`\\%\u001b😀";
    byte[] file = Samples.column(DType.utf8(), awkward, "a%b", "xab");
    assertThat(kept(file, V.equalTo(Literal.of(awkward)))).containsExactly(awkward);
    assertThat(kept(file, V.startsWith(Literal.of("a")))).containsExactly(awkward, "a%b");
    assertThat(kept(file, V.endsWith(Literal.of("ab")))).containsExactly("xab");
    assertThat(kept(file, V.contains(Literal.of("%")))).containsExactly(awkward, "a%b");
    assertThat(kept(file, V.like("_!%_", '!'))).containsExactly("a%b");
    assertThat(kept(file, V.like("%\u001b_"))).containsExactly(awkward);
  }

  @Test
  void aPathIsAListOfNames() throws IOException {
    DType type = DType.struct(field("a.b", DType.i32()), field("`c`", DType.i32()));
    byte[] file = Samples.column(type, List.of(1, 2), List.of(4, 3));
    assertThat(kept(file, column("v", "a.b").compare(GE, column("v", "`c`"))))
        .containsExactly(Map.of("a.b", 4, "`c`", 3));
  }

  @Test
  void longChainsAreFlatAndDeepOnesAreRefused() throws IOException {
    Filter chain = Filter.FALSE;
    for (int i = 2; i < 2000; i++) {
      chain = chain.or(V.equalTo(Literal.of(i)));
    }
    assertThat(kept(Samples.column(DType.i32(), 1, 1999), chain)).containsExactly(1999);
    assertThatThrownBy(
            () -> {
              Filter deep = V.isNull();
              for (int i = 0; i < Filter.MAX_DEPTH; i++) {
                deep = deep.and(V.isNaN()).not();
              }
            })
        .hasMessageContaining("limit of 128");
  }

  @Test
  void filtersAreValues() {
    Filter filter = column("s", "a b").lessThan(Literal.of("it's")).and(V.isNull().not());
    Filter same =
        Filter.allOf(List.of(column("s", "a b").lessThan(Literal.of("it's")), V.isNotNull()));
    assertThat(filter)
        .isEqualTo(same)
        .hasSameHashCodeAs(same)
        .hasToString("(s.`a b` < 'it''s' AND NOT (v IS NULL))");
    assertThat(V.equalTo(Literal.of(0.0))).isNotEqualTo(V.equalTo(Literal.of(-0.0)));
  }
}
