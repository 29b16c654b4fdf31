package dev.gyre;

import static dev.gyre.Expression.column;
import static dev.gyre.Expression.constant;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class AggregatorTest {
  private static final Expression ID = column("id");

  private VortexFile file;

  @BeforeEach
  void open() throws IOException {
    file = VortexFile.open(new BytesReader(Samples.file(), 1));
  }

  @AfterEach
  void close() {
    file.close();
  }

  private List<List<Object>> totals(Aggregator.Builder totals, ScanOptions.Builder options)
      throws IOException {
    try (Scan scan = file.scan(options.build());
        Aggregator aggregator = totals.build(scan.schema())) {
      aggregator.addAll(scan);
      return flushed(aggregator);
    }
  }

  private static List<List<Object>> flushed(Aggregator aggregator) {
    aggregator.flush();
    List<List<Object>> rows = new ArrayList<>();
    while (aggregator.next()) {
      for (int row = 0; row < aggregator.batch().rowCount(); row++) {
        rows.add(aggregator.batch().row(row));
      }
    }
    return rows;
  }

  /** Near and scattered keys, which are numbered by an array and by a hash table. */
  @ParameterizedTest
  @ValueSource(longs = {1, 1_000_003})
  void groupsAreWhatJavaFinds(long spread) throws IOException {
    Map<List<Object>, long[]> expected = new HashMap<>();
    for (long id = 0; id < Samples.ROWS; id++) {
      long noise = Samples.noise(id);
      List<Object> key =
          Arrays.asList(Samples.name(id), noise % 3000 * spread, id / 20_000 * 20_000);
      long[] totals = expected.computeIfAbsent(key, any -> new long[] {0, 0, Long.MIN_VALUE});
      totals[0]++;
      totals[1] += noise;
      totals[2] = Math.max(totals[2], noise);
    }
    List<List<Object>> rows = new ArrayList<>();
    expected.forEach(
        (key, of) ->
            rows.add(Arrays.asList(key.get(0), key.get(1), key.get(2), of[0], of[1], of[2])));

    Aggregator.Builder totals =
        Aggregator.builder()
            .groupBy("name")
            .groupBy("bucket", column("noise").remainder(constant(3000)).times(constant(spread)))
            .groupBy("stretch", ID.roundDown(20_000))
            .measure("rows", Measure.ROWS)
            .measure("sum", Measure.wrappingSum(column("noise")))
            .measure("max", Measure.max(column("noise")));
    for (boolean keepsDictionaries : new boolean[] {false, true}) {
      List<List<Object>> found =
          totals(totals, ScanOptions.builder().keepDictionaries(keepsDictionaries));
      assertThat(found).hasSameSizeAs(rows);
      assertThat(new HashSet<>(found).containsAll(rows)).isTrue();
    }
  }

  @Test
  void decimalsAreExactAndRoundHalfAwayFromZero() throws IOException {
    Expression eighths = ID.minus(constant(2)).times(constant(new BigDecimal("0.125")));
    Expression huge = ID.times(constant(new BigDecimal("1e30")));
    Aggregator.Builder totals =
        Aggregator.builder()
            .measure("exact", Measure.sum(eighths))
            .measure("least", Measure.min(eighths.cast(DType.decimal(5, 1))))
            .measure("most", Measure.max(eighths.cast(DType.decimal(5, 2))))
            .measure("wide", Measure.sum(huge))
            .measure("float", Measure.max(huge.cast(DType.f64())));
    assertThat(totals(totals, ScanOptions.builder().limit(6)))
        .containsExactly(
            List.of(
                new BigDecimal("0.375"),
                new BigDecimal("-0.3"),
                new BigDecimal("0.38"),
                new BigDecimal("15e30").setScale(0),
                5e30));
  }

  @Test
  void noRowsGiveOneRowOnlyWithoutKeys() throws IOException {
    Aggregator.Builder totals =
        Aggregator.builder().measure("n", Measure.count(ID)).measure("sum", Measure.sum(ID));
    ScanOptions.Builder none = ScanOptions.builder().filter(Filter.FALSE);
    assertThat(totals(totals, none)).containsExactly(Arrays.asList(0L, null));
    assertThat(totals(totals.groupBy("name"), none)).isEmpty();
  }

  @Test
  void aBatchThatOverflowsIsHandedBackAndLeavesNoTrace() throws IOException {
    Filter isOdd = Filter.column("id").equalTo(Literal.of(12_345));
    Expression value = Expression.when(Expression.test(isOdd), constant(Long.MAX_VALUE), ID);
    Aggregator.Builder totals =
        Aggregator.builder()
            .groupBy("thousand", ID.roundDown(1000))
            .measure("rows", Measure.ROWS)
            .measure("total", Measure.sum(value));
    try (Scan scan = file.scan(ScanOptions.builder().batchRows(1000).build());
        Aggregator aggregator = totals.build(scan.schema())) {
      assertThatThrownBy(() -> aggregator.addAll(scan))
          .isInstanceOf(ArithmeticException.class)
          .hasMessageContaining("\"total\"");
      assertThat(Samples.verified(scan.batch())).isEqualTo(Samples.range(12_000, 13_000));
      aggregator.addAll(scan);
      assertThat(flushed(aggregator))
          .containsExactlyElementsOf(
              LongStream.iterate(0, start -> start < Samples.ROWS, start -> start + 1000)
                  .filter(start -> start != 12_000)
                  .mapToObj(start -> List.<Object>of(start, 1000L, 1000 * start + 499_500))
                  .toList());
    }
  }

  @Test
  void onlyPartialTotalsKeepWithinASmallBudget() throws IOException {
    Aggregator.Builder totals =
        Aggregator.builder().groupBy("noise").measure("id", Measure.min(ID)).memoryBudget(1 << 20);
    ScanOptions.Builder options = ScanOptions.builder().batchRows(1000);
    assertThatThrownBy(() -> totals(totals, options)).isInstanceOf(MemoryBudgetException.class);

    long rows = 0;
    try (Scan scan = file.scan(options.build());
        Aggregator aggregator = totals.partial(100_000).build(scan.schema())) {
      while (aggregator.addNext(scan)) {
        while (aggregator.next()) {
          Batch batch = aggregator.batch();
          assertThat(batch.column(0).getLong(0))
              .isEqualTo(Samples.noise(batch.column(1).getLong(0)));
          rows += batch.rowCount();
        }
      }
      assertThat(rows + flushed(aggregator).size()).isEqualTo(Samples.ROWS);
    }
  }

  @Test
  void mistakesAreNamed() {
    assertRefused(Measure.sum(column("name")), "utf8");
    assertRefused(Measure.max(column("missing")), "missing");
    assertRefused(Measure.max(ID.orElse(column("name"))), "one value is of");
    assertRefused(Measure.max(ID.part(Expression.DatePart.YEAR)), "not a date");
    assertRefused(Measure.max(ID.cast(DType.f64()).cast(DType.i64())), "cannot be cast");
    assertRefused(Measure.max(Expression.constant(Literal.of(300), DType.i8())), "300");
    assertRefused(Measure.min(column()), "can only be counted");
  }

  private static void assertRefused(Measure measure, String cause) {
    Aggregator.Builder totals = Aggregator.builder().measure("total", measure);
    assertThatThrownBy(() -> totals.build(Samples.SCHEMA))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("\"total\"", cause);
  }

  @Test
  void theDeepestExpressionFitsASmallStack() throws Exception {
    Expression deep = ID;
    for (int depth = 1; depth < Expression.MAX_DEPTH; depth++) {
      deep = deep.plus(constant(1));
    }
    Expression deepest = deep;
    assertThatThrownBy(() -> deepest.plus(ID)).hasMessageContaining("limit of 128");
    var task =
        new FutureTask<>(
            () ->
                totals(
                    Aggregator.builder().measure("min", Measure.min(deepest)),
                    ScanOptions.builder()));
    new Thread(null, task, "small", 512 << 10).start();
    assertThat(task.get()).containsExactly(List.of(127L));
  }

  @Test
  void aClosedAggregatorThrows() {
    Aggregator aggregator = Aggregator.builder().groupBy("id").build(Samples.SCHEMA);
    aggregator.close();
    try (Scan scan = file.scan()) {
      assertThatThrownBy(() -> aggregator.addNext(scan)).isInstanceOf(ClosedException.class);
    }
  }
}
