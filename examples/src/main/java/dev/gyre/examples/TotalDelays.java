package dev.gyre.examples;

import dev.gyre.Aggregator;
import dev.gyre.Expression;
import dev.gyre.Measure;
import dev.gyre.Scan;
import dev.gyre.ScanOptions;
import dev.gyre.VortexFile;
import java.io.IOException;
import java.nio.file.Path;

/** Totals the delays of each airport in the file that {@link WriteFlights} wrote. */
public final class TotalDelays {
  private TotalDelays() {}

  public static void main(String[] args) throws IOException {
    Aggregator.Builder delays =
        Aggregator.builder()
            .groupBy("origin")
            .measure("flights", Measure.ROWS)
            .measure(
                "seconds", Measure.sum(Expression.column("delay").times(Expression.constant(60))));
    ScanOptions options =
        ScanOptions.builder().columns("origin", "delay").keepDictionaries(true).build();

    try (VortexFile file = VortexFile.open(Path.of(args[0]));
        Scan scan = file.scan(options);
        Aggregator totals = delays.build(scan.schema())) {
      totals.addAll(scan);
      totals.flush();
      while (totals.next()) {
        for (int row = 0; row < totals.batch().rowCount(); row++) {
          System.out.println(totals.batch().row(row));
        }
      }
    }
  }
}
