package dev.gyre;

import static dev.gyre.DType.field;
import static dev.gyre.Filter.column;
import static dev.gyre.Samples.ROWS;
import static dev.gyre.Samples.ids;
import static dev.gyre.Samples.range;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class ScanTest {
  private final VortexFile file = VortexFile.open(Samples.file());

  @AfterEach
  void close() {
    file.close();
  }

  private static ScanOptions.Builder scan() {
    return ScanOptions.builder();
  }

  @Test
  void splitsMayMoveToTheEndsOfBandsAndStillTileTheRows() throws IOException {
    int band = 131_072; // In this layout each stripe is one.
    WriteOptions options =
        WriteOptions.builder().layout(WriteOptions.LayoutPreset.RANDOM_ACCESS).build();
    var content = new ByteArrayOutputStream();
    try (VortexWriter writer = VortexWriter.create(content, Samples.SCHEMA, options)) {
      Samples.append(writer, 0, 2L * band);
      writer.finish();
    }
    OpenOptions atBands = OpenOptions.builder().splitAtBands(true).build();
    try (VortexFile file = VortexFile.open(content.toByteArray(), atBands)) {
      long[] rows = new long[101];
      Arrays.setAll(rows, percent -> file.rowAtOffset((long) content.size() * percent / 100));
      assertThat(rows).isSorted().startsWith(0).endsWith(2L * band);
      assertThat(new long[] {rows[30], rows[70]}).containsOnly(band);
      assertThat(rows[25]).isEqualTo(band / 2);
    }
  }

  @Test
  void rangesSelectionsAndLimitsCombine() throws IOException {
    assertThat(ids(file, scan().rows(new RowRange(9_990, 20_010)))).isEqualTo(range(9_990, 20_010));
    assertThat(ids(file, scan().include(50_000, 3, 3, 17))).containsExactly(3L, 17L, 50_000L);
    assertThat(ids(file, scan().include())).isEmpty();
    assertThat(ids(file, scan().limit(0))).isEmpty();
    assertThat(ids(file, scan().rows(new RowRange(10, 99)).exclude(12, 10).limit(3)))
        .containsExactly(11L, 13L, 14L);
  }

  @Test
  void positionsAreThoseInTheFile() throws IOException {
    Filter named = column("name").equalTo(Literal.of("name-3"));
    for (boolean pruneOnly : new boolean[] {false, true}) {
      long rows = 0;
      try (Scan scan =
          file.scan(scan().filter(named).positions(true).pruneOnly(pruneOnly).build())) {
        while (scan.next()) {
          int count = scan.batch().rowCount();
          assertThat(LongStream.of(scan.batch().positions()).limit(count).boxed().toList())
              .isEqualTo(Samples.verified(scan.batch()));
          rows += count;
        }
      }
      long matches =
          range(0, ROWS).stream().filter(id -> "name-3".equals(Samples.name(id))).count();
      assertThat(rows).isEqualTo(pruneOnly ? ROWS : matches);
    }
  }

  @Test
  void takeKeepsOrderAndRepeats() throws IOException {
    long[] rows = new Random(5).longs(10_000, 0, ROWS).toArray();
    assertThat(Samples.verified(file.take(rows))).isEqualTo(LongStream.of(rows).boxed().toList());
    assertThat(file.take().rowCount()).isZero();
    assertThat(file.take(Projection.NONE, 7, 7).rowCount()).isEqualTo(2);
    for (long outside : new long[] {-1, ROWS}) {
      assertThatThrownBy(() -> file.take(0, outside))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining(String.valueOf(outside));
    }
  }

  @Test
  void anyTilingOfTheBytesTilesTheRows() throws IOException {
    long length = Samples.file().length;
    for (long step : new long[] {1_000, 77_777, length}) {
      List<Long> all = new ArrayList<>();
      for (long offset = 0; offset < length; offset += step) {
        RowRange rows = new RowRange(file.rowAtOffset(offset), file.rowAtOffset(offset + step));
        all.addAll(ids(file, scan().rows(rows)));
      }
      assertThat(all).isEqualTo(range(0, ROWS));
    }
    List<RowRange> splits = file.splits(length / 4);
    assertThat(splits).hasSizeGreaterThan(1);
    assertThat(
            splits.stream().flatMap(split -> range(split.start(), split.end()).stream()).toList())
        .isEqualTo(range(0, ROWS));
  }

  @Test
  void projectionReachesThroughListsAndMaps() throws IOException {
    DType pair = DType.struct(field("a", DType.i32()), field("b.c", DType.utf8()));
    DType type =
        DType.struct(field("list", DType.list(pair)), field("map", DType.map(DType.utf8(), pair)));
    byte[] content =
        Samples.column(type, List.of(List.of(List.of(1, "x")), Map.of("k", List.of(2, "y"))));
    Projection inner =
        Projection.builder()
            .add("map", Projection.of("b.c"))
            .add(0, Projection.builder().add(0).build())
            .build();

    assertThat(
            Samples.values(
                content, scan().projection(Projection.builder().add("v", inner).build())))
        .containsExactly(
            Map.of("map", Map.of("k", Map.of("b.c", "y")), "list", List.of(Map.of("a", 1))));
  }

  @Test
  void aBadRequestNamesItsCause() {
    assertThatThrownBy(() -> file.scan(scan().columns("nope").build()))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("nope");
    assertThatThrownBy(
            () -> file.scan(scan().filter(column("id").equalTo(Literal.of("1"))).build()))
        .isInstanceOf(IllegalArgumentException.class)
        .message()
        .containsPattern("\\bid\\b")
        .contains("i64");
  }

  @Test
  void countingReadsNothingAndASelectiveFilterPrunes() throws IOException {
    try (Scan count = file.scan(scan().projection(Projection.NONE).build());
        Scan point = file.scan(scan().filter(column("id").equalTo(Literal.of(40_000))).build())) {
      long rows = 0;
      while (count.next()) {
        rows += count.batch().rowCount();
      }
      assertThat(rows).isEqualTo(ROWS);
      assertThat(count.counters().bytesRead()).isZero();

      assertThat(point.next()).isTrue();
      assertThat(Samples.verified(point.batch())).containsExactly(40_000L);
      assertThat(point.next()).isFalse();
      ScanCounters counters = point.counters();
      assertThat(counters.zonesPruned()).isPositive();
      assertThat(counters.rowsDecoded()).isBetween(1L, ROWS / 4L);
      assertThat(counters.peakNativeBytes()).isPositive();
    }
  }

  @Test
  void aDictionaryAndTheArraysAreReusedAcrossBatches() throws IOException {
    Set<Long> versions = new HashSet<>();
    Set<long[]> arrays = Collections.newSetFromMap(new IdentityHashMap<>());
    try (Scan scan = file.scan(scan().keepDictionaries(true).batchRows(1024).limit(8192).build())) {
      while (scan.next()) {
        Vector names = scan.batch().column("name");
        assertThat(names.dictionary()).isNotNull();
        assertThat((long) names.nullCount())
            .isEqualTo(
                Samples.verified(scan.batch()).stream()
                    .filter(id -> Samples.name(id) == null)
                    .count());
        versions.add(names.dictionaryVersion());
        arrays.add(scan.batch().column("id").longs());
      }
    }
    assertThat(versions).hasSize(1);
    assertThat(arrays).hasSize(1);
  }

  @Test
  void theFooterGivesStatisticsAndTheLayout() {
    ColumnStatistics id = file.statistics().get(0);
    assertThat(id.min()).contains(Literal.of(0));
    assertThat(id.max()).contains(Literal.of(ROWS - 1));
    assertThat(id.minIsExact() && id.maxIsExact()).isTrue();
    assertThat(file.statistics().get(2).nullCount())
        .hasValue(range(0, ROWS).stream().filter(row -> Samples.name(row) == null).count());

    Layout root = file.layout();
    assertThat(root.id()).isEqualTo("vortex.struct");
    assertThat(root.rowCount()).isEqualTo(ROWS);
    assertThat(root.children()).extracting(Layout::name).containsExactly("id", "noise", "name");
    assertThat(bytes(root.children().get(1))).isBetween(8L * ROWS, (long) Samples.file().length);
  }

  private static long bytes(Layout layout) {
    return layout.segmentBytes() + layout.children().stream().mapToLong(ScanTest::bytes).sum();
  }

  @Test
  void goingOverABudgetIsAnException() throws IOException {
    assertThatThrownBy(() -> ids(file, scan().memoryBudget(100)))
        .isInstanceOf(MemoryBudgetException.class);
    long before = Gyre.memoryBudget();
    Gyre.setMemoryBudget(Gyre.nativeBytes() + 100);
    try {
      assertThatThrownBy(() -> ids(file, scan()))
          .isInstanceOf(MemoryBudgetException.class)
          .hasMessageContaining("process");
    } finally {
      Gyre.setMemoryBudget(before);
    }
    assertThat(ids(file, scan())).hasSize(ROWS);
  }
}
