package dev.gyre.examples;

import static dev.gyre.DType.field;

import dev.gyre.DType;
import dev.gyre.VortexWriter;
import dev.gyre.WriteOptions;
import java.io.IOException;
import java.nio.file.Path;
import java.time.LocalDate;

/** Writes a small table to the path in the first argument. */
public final class WriteFlights {
  private WriteFlights() {}

  public static void main(String[] args) throws IOException {
    Path path = Path.of(args[0]);
    DType schema =
        DType.struct(
            field("day", DType.date()),
            field("origin", DType.utf8()),
            field("delay", DType.i32().asNullable()));
    WriteOptions options = WriteOptions.builder().compact(true).build();
    try (VortexWriter writer = VortexWriter.create(path, schema, options)) {
      writer.writeRow(LocalDate.of(2013, 1, 1), "JFK", 75);
      writer.writeRow(LocalDate.of(2013, 1, 1), "EWR", null);
      writer.writeRow(LocalDate.of(2013, 1, 2), "JFK", -3);
      writer.finish();
    }
  }
}
