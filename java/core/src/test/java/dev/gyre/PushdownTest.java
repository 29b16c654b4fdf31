package dev.gyre;

import static dev.gyre.Filter.column;
import static dev.gyre.Samples.ROWS;
import static dev.gyre.Samples.ids;
import static dev.gyre.Samples.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Row sets, key sets and optional filters reach the native scan as they are in Java. */
class PushdownTest {
  private final VortexFile file = VortexFile.open(Samples.file());

  @AfterEach
  void close() {
    file.close();
  }

  private static ScanOptions.Builder scan() {
    return ScanOptions.builder();
  }

  @Test
  void aRowSetHoldsPositionsGivenInAnyOrder() throws IOException {
    Random random = new Random(1);
    for (int count : new int[] {0, 1, 300, 40_000}) {
      long[] positions = random.longs(count, 0, ROWS + 500).toArray();
      TreeSet<Long> expected = new TreeSet<>(LongStream.of(positions).boxed().toList());
      RowSet set = RowSet.of(positions);
      assertThat(set).isEqualTo(RowSet.of(LongStream.of(positions).sorted().toArray()));
      assertThat(set.size()).isEqualTo(expected.size());
      assertThat(range(-70, ROWS + 600).stream().filter(set::contains).toList())
          .isEqualTo(List.copyOf(expected));

      int start = random.nextInt(1000);
      int end = ROWS - random.nextInt(1000);
      assertThat(ids(file, scan().rows(new RowRange(start, end)).exclude(set)))
          .isEqualTo(range(start, end).stream().filter(id -> !expected.contains(id)).toList());
    }
    assertThat(ids(file, scan().exclude(0, Long.MAX_VALUE).limit(2))).containsExactly(1L, 2L);
    assertThatThrownBy(() -> RowSet.of(-1)).hasMessageContaining("must not be negative");
  }

  @Test
  void aKeySetServesScansThatStartedBeforeItClosed() throws IOException {
    long[] thirds = LongStream.range(-10, ROWS).map(i -> 3 * i).toArray();
    ScanOptions.Builder options;
    Scan started;
    try (KeySet keys = KeySet.of(DType.i32(), thirds)) {
      options = scan().filter(column("id").in(keys)).exclude(3);
      assertThat(ids(file, options))
          .isEqualTo(range(0, ROWS).stream().filter(id -> id % 3 == 0 && id != 3).toList());
      started = file.scan(options.build());
    }
    try (Scan scan = started) {
      assertThat(scan.next()).isTrue();
      assertThat(Samples.verified(scan.batch())).startsWith(0L, 6L, 9L);
    }
    assertThatThrownBy(() -> file.scan(options.build())).isInstanceOf(ClosedException.class);
  }

  @Test
  void keysKeepTheirTypes() throws IOException {
    Instant second = Instant.ofEpochSecond(1);
    byte[] times = Samples.column(DType.timestamp(TimeUnit.SECONDS, "UTC"), second, Instant.EPOCH);
    DType millis = DType.timestamp(TimeUnit.MILLISECONDS, "UTC");
    assertThat(kept(times, KeySet.of(millis, new long[] {1, 1000}))).containsExactly(second);

    BigDecimal half = new BigDecimal("0.50");
    byte[] decimals = Samples.column(DType.decimal(30, 2), half, new BigDecimal("0.05"));
    assertThat(kept(decimals, KeySet.of(DType.decimal(5, 1), new long[] {5})))
        .containsExactly(half);
    assertThat(kept(decimals, KeySet.of(List.of(Literal.of(0.5), Literal.NULL))))
        .containsExactly(half);

    byte[] texts = Samples.column(DType.utf8().asNullable(), "", "é", null, "e");
    assertThat(kept(texts, KeySet.ofStrings(List.of("é", "", "z")))).containsExactly("", "é");
    assertThat(kept(texts, KeySet.ofBytes(List.of()))).isEmpty();
    assertThatThrownBy(() -> KeySet.of(DType.f64(), new long[] {1}))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("not integers");
  }

  @Test
  void anOptionalFilterThatPaysIsApplied() throws IOException {
    Filter early = column("id").lessThan(Literal.of(20));
    Filter late = column("id").greaterThan(Literal.of(16));
    assertThat(ids(file, scan().filter(late).optionalFilter(early))).containsExactly(17L, 18L, 19L);
  }

  private static List<Object> kept(byte[] file, KeySet keys) throws IOException {
    try (keys) {
      return Samples.values(file, scan().filter(column("v").in(keys)));
    }
  }
}
