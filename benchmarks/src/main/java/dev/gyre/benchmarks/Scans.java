package dev.gyre.benchmarks;

import static java.util.Objects.requireNonNull;

import com.sun.management.ThreadMXBean;
import dev.gyre.Filter;
import dev.gyre.Filter.Op;
import dev.gyre.Literal;
import dev.gyre.RowRange;
import dev.gyre.Scan;
import dev.gyre.ScanOptions;
import dev.gyre.VortexFile;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.stream.LongStream;

/** Scans of lineitem into Java batches. Each opens the file anew. */
final class Scans {
  private static final Filter QUERY_6 =
      Filter.allOf(
          List.of(
              Filter.column("l_shipdate").compare(Op.GE, newYear(1994)),
              Filter.column("l_shipdate").lessThan(newYear(1995)),
              Filter.column("l_discount").compare(Op.GE, hundredths(5)),
              Filter.column("l_discount").compare(Op.LE, hundredths(7)),
              Filter.column("l_quantity").lessThan(Literal.of(24))));
  private static final Filter NEEDLE = Filter.column("l_partkey").equalTo(Literal.of(77777));
  private static final Map<String, ScanOptions> QUERIES =
      Map.of(
          "all",
          ScanOptions.ALL,
          "needle",
          ScanOptions.builder().filter(NEEDLE).build(),
          "query6",
          ScanOptions.builder().filter(QUERY_6).columns("l_extendedprice", "l_discount").build());

  private Scans() {}

  /** Returns the number of rows, or else the totals. */
  static Object intoBatches(Path path, String query, boolean withTotals) throws IOException {
    try (VortexFile file = VortexFile.open(path);
        Scan scan = file.scan(requireNonNull(QUERIES.get(query)))) {
      if (!withTotals) {
        return countRows(scan);
      }
      Totals totals = new Totals(scan.batch().columnCount());
      while (scan.next()) {
        totals.add(scan.batch());
      }
      return totals;
    }
  }

  static long onThreads(Path path, int threads)
      throws IOException, ExecutionException, InterruptedException {
    try (VortexFile file = VortexFile.open(path)) {
      List<FutureTask<Long>> shares = new ArrayList<>();
      for (int i = 0; i < threads; i++) {
        RowRange rows =
            new RowRange(file.rowCount() * i / threads, file.rowCount() * (i + 1) / threads);
        FutureTask<Long> share =
            new FutureTask<>(
                () -> {
                  try (Scan scan = file.scan(ScanOptions.builder().rows(rows).build())) {
                    return countRows(scan);
                  }
                });
        shares.add(share);
        new Thread(share).start();
      }
      long rows = 0;
      for (FutureTask<Long> share : shares) {
        rows += share.get();
      }
      return rows;
    }
  }

  /** Counts the rows whose part is among the first even keys, given as a plain IN list. */
  static long countEvenParts(Path path, int keys) throws IOException {
    List<Literal> list = LongStream.rangeClosed(1, keys).mapToObj(i -> Literal.of(2 * i)).toList();
    ScanOptions options =
        ScanOptions.builder().filter(Filter.column("l_partkey").in(list)).columns().build();
    try (VortexFile file = VortexFile.open(path);
        Scan scan = file.scan(options)) {
      return countRows(scan);
    }
  }

  static long peakNativeBytes(Path path) throws IOException {
    try (VortexFile file = VortexFile.open(path);
        Scan scan = file.scan()) {
      countRows(scan);
      return scan.counters().peakNativeBytes();
    }
  }

  /** What the thread allocates after the first batch has sized the arrays. */
  static double heapBytesPerRow(Path path) throws IOException {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    try (VortexFile file = VortexFile.open(path);
        Scan scan = file.scan()) {
      scan.next();
      long before = threads.getCurrentThreadAllocatedBytes();
      long rows = countRows(scan);
      return (double) (threads.getCurrentThreadAllocatedBytes() - before) / (double) rows;
    }
  }

  private static long countRows(Scan scan) throws IOException {
    long rows = 0;
    while (scan.next()) {
      rows += scan.batch().rowCount();
    }
    return rows;
  }

  private static Literal newYear(int year) {
    return Literal.of(LocalDate.of(year, 1, 1));
  }

  private static Literal hundredths(long count) {
    return Literal.of(BigDecimal.valueOf(count, 2));
  }
}
