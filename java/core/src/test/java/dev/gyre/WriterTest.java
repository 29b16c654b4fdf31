package dev.gyre;

import static dev.gyre.DType.field;
import static dev.gyre.Samples.SCHEMA;
import static java.util.Arrays.asList;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class WriterTest {
  @TempDir Path folder;

  @Test
  void aPathChangesOnlyWhenTheFileIsFinished() throws IOException {
    Path path = Files.writeString(folder.resolve("t.vortex"), "old");
    try (VortexWriter abandoned = VortexWriter.create(path, SCHEMA)) {
      Samples.append(abandoned, 0, 10_000);
    }
    assertThat(folder.toFile().list()).containsExactly("t.vortex");
    try (VortexWriter writer = VortexWriter.create(path, SCHEMA)) {
      Samples.append(writer, 0, 10);
      assertThat(path).hasContent("old");
      assertThat(writer.finish().fileBytes()).isEqualTo(Files.size(path));
    }
    assertThat(folder.toFile().list()).containsExactly("t.vortex");
    try (VortexFile file = VortexFile.open(path, OpenOptions.builder().memoryMap(true).build())) {
      assertThat(Samples.ids(file, ScanOptions.builder())).isEqualTo(Samples.range(0, 10));
    }
  }

  @Test
  void aRefusedSchemaOrOptionLeavesNothing() {
    Path path = folder.resolve("t.vortex");
    DType twice = DType.struct(field("a", DType.i32()), field("a", DType.i32()));
    assertThatThrownBy(() -> VortexWriter.create(path, twice))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining("\"a\"");
    for (String[] bad :
        new String[][] {
          {"edition", "core1999", "core1999"},
          {"column.nope.compact", "true", "nope"},
          {"column.id.encodings", "vortex.magic", "vortex.magic"}
        }) {
      WriteOptions options = WriteOptions.builder().set("", bad[0], bad[1]).build();
      assertThatThrownBy(() -> VortexWriter.create(path, SCHEMA, options))
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContaining(bad[2]);
    }
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void invalidUtf8FailsTheWriteAndNamesTheColumn() throws IOException {
    try (VortexWriter writer =
        VortexWriter.create(folder.resolve("t"), DType.struct(field("note", DType.utf8())))) {
      writer.column(0).appendBytes(new byte[] {(byte) 0xc1}, 0, 1);
      writer.endRow();
      assertThatThrownBy(writer::finish)
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessageContainingAll("note", "UTF-8");
    }
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void columnsOfUnequalLengthAreNoticed() throws IOException {
    try (VortexWriter writer = VortexWriter.create(folder.resolve("t"), SCHEMA)) {
      Samples.append(writer, 0, 5);
      writer.column(1).appendLong(1);
      assertThatThrownBy(() -> writer.column(1).appendInt(1)).hasMessageContaining("'noise'");
      assertThatThrownBy(writer::finish)
          .isInstanceOf(IllegalArgumentException.class)
          .hasMessage("column \"noise\": 6 values were appended where 5 are needed");
    }
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void aRefusedRowLeavesNoTrace() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    DType lists = DType.list(DType.utf8().asNullable()).asNullable();
    try (VortexWriter writer =
        VortexWriter.create(bytes, DType.struct(field("v", lists), field("n", DType.i8())))) {
      writer.writeRow(List.of("a"), 1);
      assertThatThrownBy(() -> writer.writeRow(asList(null, "lost"), 999))
          .hasMessageContaining("999");
      assertThatThrownBy(() -> writer.writeRow(null, 999)).hasMessageContaining("999");
      writer.writeRow(List.of("b"), 2);
      writer.finish();
    }
    assertThat(Samples.values(bytes.toByteArray(), ScanOptions.builder()))
        .containsExactly(List.of("a"), List.of("b"));
  }

  @Test
  void wholeColumnsCanBeAppendedAtOnce() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (VortexWriter writer = VortexWriter.create(bytes, DType.i64())) {
      writer.column(0).appendAll(LongStream.range(-1, 10_000).toArray(), 1, 10_000);
      writer.endRows(10_000);
      writer.finish();
    }
    assertThat(Samples.values(bytes.toByteArray(), ScanOptions.builder()))
        .isEqualTo(Samples.range(0, 10_000));
  }

  @Test
  void theSummaryHasExactFiguresForEachLeaf() throws IOException {
    DType schema =
        DType.struct(
            field("s", DType.struct(field("f", DType.f32())).asNullable()),
            field("texts", DType.list(DType.utf8())),
            field("day", DType.date()),
            field("price", DType.decimal(30, 2)),
            field("uuid", DType.uuid()));
    String longText = "z".repeat(200);
    BigDecimal price = new BigDecimal("-1.50");
    LocalDate day = LocalDate.of(2001, 2, 3);
    UUID uuid = new UUID(-5, 7);
    WriteSummary summary;
    try (VortexWriter writer = VortexWriter.create(OutputStream.nullOutputStream(), schema)) {
      writer.writeRow(List.of(-0f), List.of("a", longText), day, price, uuid);
      writer.writeRow(List.of(Float.NaN), List.of(), day, price, uuid);
      writer.writeRow(null, List.of(), day, price, uuid);
      summary = writer.finish();
    }
    assertThat(summary.rowCount()).isEqualTo(3);
    assertThat(summary.leaves()).allMatch(leaf -> leaf.bytes() > 0);
    assertThat(summary.leaves())
        .usingRecursiveFieldByFieldElementComparatorIgnoringFields("bytes")
        .containsExactly(
            leaf(List.of("s", "f"), 3, 1, 1, Literal.of(-0.0), Literal.of(-0.0)),
            leaf(List.of("texts", "element"), 2, 0, 0, Literal.of("a"), Literal.of(longText)),
            leaf(List.of("day"), 3, 0, 0, Literal.of(day), Literal.of(day)),
            leaf(List.of("price"), 3, 0, 0, Literal.of(price), Literal.of(price)),
            leaf(List.of("uuid"), 3, 0, 0, Literal.of(uuid), Literal.of(uuid)));
  }

  @Test
  void textThatIsNotUtf8IsRefusedUnlessItMayFallBackToBinary() throws IOException {
    byte[] latin1 = {'c', 'a', 'f', (byte) 0xe9};
    DType schema = DType.struct(field("a", DType.list(DType.utf8())), field("b", DType.utf8()));
    Path path = folder.resolve("t.vortex");
    for (boolean fallback : new boolean[] {false, true}) {
      WriteOptions options = WriteOptions.builder().binaryFallback(fallback).build();
      try (VortexWriter writer = VortexWriter.create(path, schema, options)) {
        writer.writeRow(List.of("a"), "é");
        writer.column(0).child(0).appendBytes(latin1, 0, latin1.length);
        writer.column(0).endList();
        writer.column(1).appendString("é");
        writer.endRow();
        if (!fallback) {
          assertThatThrownBy(writer::finish).hasMessage("column \"a\": a value is not valid UTF-8");
          continue;
        }
        WriteSummary summary = writer.finish();
        assertThat(summary.schema())
            .isEqualTo(
                DType.struct(field("a", DType.list(DType.binary())), field("b", DType.utf8())));
        assertThat(summary.leaves().get(0).min()).contains(Literal.of(new byte[] {'a'}));
        assertThat(summary.leaves().get(0).max()).contains(Literal.of(latin1));
      }
    }
    try (VortexFile file = VortexFile.open(path)) {
      assertThat(file.take(1).column("a").child(0).getObject(0)).isEqualTo(latin1);
      assertThat(file.take(1).column("b").getObject(0)).isEqualTo("é");
    }
  }

  private static WriteSummary.Leaf leaf(
      List<String> path, long values, long nulls, long nans, Literal min, Literal max) {
    return new WriteSummary.Leaf(path, 0, values, nulls, nans, Optional.of(min), Optional.of(max));
  }

  @Test
  void theEstimateIsGoodEnoughToRollFilesBy() throws IOException {
    try (VortexWriter writer = VortexWriter.create(OutputStream.nullOutputStream(), SCHEMA)) {
      for (long rows = 0; writer.estimatedSize() < 2 << 20; rows += 1000) {
        Samples.append(writer, rows, rows + 1000);
      }
      assertThat(writer.finish().fileBytes()).isCloseTo(2 << 20, withinPercentage(20));
    }
  }

  @Test
  void optionsFromTextEqualThoseFromCode() {
    WriteOptions text =
        WriteOptions.builder()
            .set("w.", "w.Compact", " TRUE")
            .set("w.", "w.layout", "random-access")
            .set("w.", "w.edition", "core2025.05.0, json2026.08.0")
            .set("w.", "w.memory-budget-bytes", "5m")
            .set("w.", "w.metadata.My.Key", "x")
            .set("w.", "w.column.A.b.encodings", "vortex.fsst")
            .set("w.", "w.column.A.b.compact", "false")
            .set("w.", "w.column.A.b.chunk-rows", "10")
            .build();
    WriteOptions code =
        WriteOptions.builder()
            .compact(true)
            .layout(WriteOptions.LayoutPreset.RANDOM_ACCESS)
            .editions(List.of("core2025.05.0", "json2026.08.0"))
            .memoryBudget(5 << 20)
            .metadata("My.Key", new byte[] {'x'})
            .columnEncodings("A.b", List.of("vortex.fsst"))
            .columnCompact("A.b", false)
            .columnChunkRows("A.b", 10)
            .build();
    assertThat(text.encode(SCHEMA)).isEqualTo(code.encode(SCHEMA));

    assertThatThrownBy(() -> WriteOptions.builder().set("w.", "w.layout", "fast"))
        .hasMessage("Invalid value 'fast' for 'w.layout': use scan or random-access");
    assertThatThrownBy(() -> WriteOptions.builder().set("", "column.a.chunk-rows", "1k"))
        .hasMessageContainingAll("column.a.chunk-rows", "whole number");
    assertThatThrownBy(() -> WriteOptions.builder().set("", "compress", "true"))
        .hasMessageContainingAll("'compress'", "compact");
  }

  @Test
  @Tag("soak")
  void fourGigabytesOfWideRowsFitAHeapOfOne() throws IOException {
    assertThat(Runtime.getRuntime().maxMemory()).isLessThanOrEqualTo(1L << 30);
    copyWideRows(2048);
  }

  @Test
  void wideRowsPassAFewAtATime() throws IOException {
    copyWideRows(160);
  }

  private void copyWideRows(int rows) throws IOException {
    Path path = folder.resolve("wide.vortex");
    ByteBuffer blob = ByteBuffer.allocate(2 << 20);
    try (VortexWriter writer =
        VortexWriter.create(path, DType.struct(field("v", DType.binary())))) {
      for (int row = 0; row < rows; row++) {
        writer.column(0).appendBytes(blob.putInt(1 << 20, row));
        writer.endRow();
      }
      assertThat(writer.column(0).length()).as("rows on the heap").isLessThan(64);
      writer.finish();
    }
    int seen = 0;
    ByteBuffer read = ByteBuffer.allocate(blob.capacity());
    try (VortexFile file = VortexFile.open(path);
        Scan scan = file.scan()) {
      while (scan.next()) {
        assertThat(scan.batch().rowCount()).isLessThan(64);
        for (int row = 0; row < scan.batch().rowCount(); row++) {
          scan.batch().column(0).copyBytes(row, read.clear());
          assertThat(read.flip().mismatch(blob.putInt(1 << 20, seen++))).isEqualTo(-1);
        }
      }
      assertThat(scan.counters().peakNativeBytes()).isLessThan(256 << 20);
    }
    assertThat(seen).isEqualTo(rows);
  }

  @Test
  void fifteenThousandColumnsRoundTrip() throws IOException {
    List<DType.Field> fields =
        Samples.range(0, 15_000).stream().map(i -> field("c" + i, DType.i64())).toList();
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (VortexWriter writer = VortexWriter.create(bytes, DType.struct(fields))) {
      for (int row = 0; row < 100; row++) {
        for (int column = 0; column < fields.size(); column++) {
          writer.column(column).appendLong((long) row * column);
        }
        writer.endRow();
      }
      writer.finish();
    }
    try (VortexFile file = VortexFile.open(bytes.toByteArray())) {
      assertThat(file.take(99).row(0))
          .isEqualTo(Samples.range(0, 15_000).stream().map(i -> 99 * i).toList());
    }
  }
}
