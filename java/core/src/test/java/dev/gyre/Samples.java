package dev.gyre;

import static dev.gyre.DType.field;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.LongStream;

/** A table whose every value follows from its row, and ways to read and write others. */
final class Samples {
  static final DType.Struct SCHEMA =
      DType.struct(
          field("id", DType.i64()),
          field("noise", DType.i64()),
          field("name", DType.utf8().asNullable()));

  static final int ROWS = 60_000;

  /** Small chunks, so that a scan makes many requests. */
  static final WriteOptions CHUNKED =
      WriteOptions.builder().columnChunkRows("noise", 8192).columnChunkRows("id", 8192).build();

  static final OpenOptions SMALL_REQUESTS = OpenOptions.builder().coalesce(0, 16 << 10).build();

  private static byte[] file;

  private Samples() {}

  static long noise(long id) {
    long mixed = id * 0x9e3779b97f4a7c15L;
    mixed = (mixed ^ (mixed >>> 29)) * 0xbf58476d1ce4e5b9L;
    return mixed ^ (mixed >>> 32);
  }

  static String name(long id) {
    int pick = Math.floorMod(noise(id), 7);
    return pick == 0 ? null : "name-" + pick;
  }

  static synchronized byte[] file() {
    if (file == null) {
      ByteArrayOutputStream bytes = new ByteArrayOutputStream();
      try {
        write(bytes, ROWS);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      file = bytes.toByteArray();
    }
    return file.clone();
  }

  static void write(OutputStream stream, int rows) throws IOException {
    try (VortexWriter writer = VortexWriter.create(stream, SCHEMA, CHUNKED)) {
      append(writer, 0, rows);
      writer.finish();
    }
  }

  static void append(VortexWriter writer, long start, long end) throws IOException {
    for (long id = start; id < end; id++) {
      writer.column(0).appendLong(id);
      writer.column(1).appendLong(noise(id));
      writer.column(2).appendObject(name(id));
      writer.endRow();
    }
  }

  /** Checks that a batch of all columns holds true rows, and returns their ids. */
  static List<Long> verified(Batch batch) {
    List<Long> ids = new ArrayList<>();
    for (int row = 0; row < batch.rowCount(); row++) {
      long id = batch.column(0).getLong(row);
      Object name = batch.column(2).getObject(row);
      if (batch.column(1).getLong(row) != noise(id) || !Objects.equals(name, name(id))) {
        assertThat(batch.row(row)).containsExactly(id, noise(id), name(id));
      }
      ids.add(id);
    }
    return ids;
  }

  static List<Long> ids(VortexFile file, ScanOptions.Builder options) throws IOException {
    List<Long> ids = new ArrayList<>();
    try (Scan scan = file.scan(options.build())) {
      while (scan.next()) {
        ids.addAll(verified(scan.batch()));
      }
    }
    return ids;
  }

  static List<Long> range(long start, long end) {
    return LongStream.range(start, end).boxed().toList();
  }

  /** Returns a file with one column, {@code v}. */
  static byte[] column(DType type, Object... values) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    WriteOptions anyType = WriteOptions.builder().editions(List.of("none")).build();
    try (VortexWriter writer =
        VortexWriter.create(bytes, DType.struct(field("v", type)), anyType)) {
      for (Object value : values) {
        writer.writeRow(new Object[] {value});
      }
      writer.finish();
    }
    return bytes.toByteArray();
  }

  /** Returns the values of the first column that a scan gives. */
  static List<Object> values(byte[] content, ScanOptions.Builder options) throws IOException {
    List<Object> values = new ArrayList<>();
    try (VortexFile file = VortexFile.open(content);
        Scan scan = file.scan(options.build())) {
      while (scan.next()) {
        for (int row = 0; row < scan.batch().rowCount(); row++) {
          values.add(scan.batch().column(0).getObject(row));
        }
      }
    }
    return values;
  }
}
