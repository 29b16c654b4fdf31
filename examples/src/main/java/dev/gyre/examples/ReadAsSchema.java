package dev.gyre.examples;

import dev.gyre.Constant;
import dev.gyre.DType;
import dev.gyre.Filter;
import dev.gyre.Literal;
import dev.gyre.ReadField;
import dev.gyre.ReadSchema;
import dev.gyre.Scan;
import dev.gyre.ScanOptions;
import dev.gyre.VortexFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** Reads the file that {@link WriteFlights} wrote as part of a table whose schema has moved on. */
public final class ReadAsSchema {
  private ReadAsSchema() {}

  public static void main(String[] args) throws IOException {
    ReadSchema schema =
        ReadSchema.of(
                ReadField.stored("delay", DType.i64().asNullable()),
                ReadField.stored("gate", DType.utf8()).withDefault(Constant.of(Literal.of("?"))),
                ReadField.position("row"))
            .withTested(List.of(ReadField.stored("origin", DType.utf8())));
    Filter fromJfk = Filter.column("origin").equalTo(Literal.of("JFK"));
    ScanOptions options = ScanOptions.builder().schema(schema).filter(fromJfk).build();

    try (VortexFile file = VortexFile.open(Path.of(args[0]));
        Scan scan = file.scan(options)) {
      while (scan.next()) {
        for (int row = 0; row < scan.batch().rowCount(); row++) {
          System.out.println(scan.batch().row(row));
        }
      }
    }
  }
}
