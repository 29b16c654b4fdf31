package dev.gyre.examples;

import dev.gyre.Filter;
import dev.gyre.Literal;
import dev.gyre.Scan;
import dev.gyre.ScanOptions;
import dev.gyre.Vector;
import dev.gyre.VortexFile;
import java.io.IOException;
import java.nio.file.Path;

/** Prints the file that {@link WriteFlights} wrote, and then sums a column under a filter. */
public final class ReadAndFilter {
  private ReadAndFilter() {}

  public static void main(String[] args) throws IOException {
    Path path = Path.of(args[0]);
    try (VortexFile file = VortexFile.open(path);
        Scan scan = file.scan()) {
      while (scan.next()) {
        for (int row = 0; row < scan.batch().rowCount(); row++) {
          System.out.println(scan.batch().row(row));
        }
      }
    }

    Filter fromJfk = Filter.column("origin").equalTo(Literal.of("JFK"));
    ScanOptions options = ScanOptions.builder().columns("delay").filter(fromJfk).build();
    long minutes = 0;
    try (VortexFile file = VortexFile.open(path);
        Scan scan = file.scan(options)) {
      Vector delay = scan.batch().column("delay");
      while (scan.next()) {
        for (int row = 0; row < delay.length(); row++) {
          minutes += delay.isNull(row) ? 0 : delay.getInt(row);
        }
      }
    }
    System.out.println(minutes + " minutes late from JFK");
  }
}
