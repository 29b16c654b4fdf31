package dev.gyre.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.gyre.Batch;
import dev.gyre.DType;
import dev.gyre.Filter;
import dev.gyre.Filter.Op;
import dev.gyre.Literal;
import dev.gyre.OpenOptions;
import dev.gyre.Scan;
import dev.gyre.ScanOptions;
import dev.gyre.Vector;
import dev.gyre.VortexFile;
import dev.gyre.VortexWriter;
import dev.gyre.WriteOptions;
import dev.gyre.arrow.VortexArrow;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;

/**
 * Gyre's side of {@code library.py}, which times it beside the reference. It takes one
 * tab-separated command a line, and answers each with a line.
 */
public final class Worker {
  private static final int BATCH_ROWS = 8192;
  private static final Map<String, Filter> FILTERS =
      Map.of(
          "all",
          Filter.TRUE,
          "needle",
          Filter.column("l_partkey").equalTo(Literal.of(77777)),
          "query6",
          Filter.allOf(
              List.of(
                  Filter.column("l_shipdate").compare(Op.GE, newYear(1994)),
                  Filter.column("l_shipdate").lessThan(newYear(1995)),
                  Filter.column("l_discount").compare(Op.GE, hundredths(5)),
                  Filter.column("l_discount").compare(Op.LE, hundredths(7)),
                  Filter.column("l_quantity").lessThan(Literal.of(24)))));

  /** Gyre's file of lineitem, open and mapped. */
  private final VortexFile mapped;

  private final List<Batch> rowsToWrite = new ArrayList<>();

  private Worker(VortexFile mapped) throws IOException {
    this.mapped = mapped;
    for (long start = 0; start < mapped.rowCount(); start += BATCH_ROWS) {
      long end = Math.min(start + BATCH_ROWS, mapped.rowCount());
      rowsToWrite.add(mapped.take(LongStream.range(start, end).toArray()));
    }
  }

  public static void main(String[] args) throws IOException {
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    OpenOptions mapping = OpenOptions.builder().memoryMap(true).build();
    try (VortexFile mapped = VortexFile.open(Path.of(args[0]), mapping)) {
      Worker worker = new Worker(mapped);
      for (String line; (line = commands.readLine()) != null; ) {
        System.out.println(worker.run(line.split("\t", -1)));
      }
    }
  }

  private Object run(String[] words) throws IOException {
    return switch (words[0]) {
      case "scan" -> scan(Path.of(words[1]), words[2], false);
      case "totals" -> scan(Path.of(words[1]), words[2], true);
      case "arrow" -> scanToArrow(Path.of(words[1]));
      case "take" -> take(Arrays.stream(words).skip(1).mapToLong(Long::parseLong).toArray());
      case "write" -> write(Path.of(words[1]), words[2].equals("compact"));
      default -> throw new IllegalArgumentException("Unknown command " + words[0]);
    };
  }

  /** Returns the number of rows, or else each column's total, which shows that all is decoded. */
  private static Object scan(Path path, String filter, boolean totals) throws IOException {
    ScanOptions.Builder options = ScanOptions.builder().filter(requireNonNull(FILTERS.get(filter)));
    if (filter.equals("query6")) {
      options.columns("l_extendedprice", "l_discount");
    }
    try (VortexFile file = VortexFile.open(path);
        Scan scan = file.scan(options.build())) {
      long rows = 0;
      long[] sums = new long[scan.batch().columnCount()];
      while (scan.next()) {
        rows += scan.batch().rowCount();
        for (int column = 0; totals && column < sums.length; column++) {
          sums[column] += total(scan.batch().column(column));
        }
      }
      return totals ? Arrays.toString(sums) : rows;
    }
  }

  /** The sum of the numbers, or of the lengths of the strings. */
  private static long total(Vector values) {
    long total = 0;
    for (int row = 0; row < values.length(); row++) {
      Object value = values.getObject(row);
      if (value instanceof String text) {
        total += text.length();
      } else if (value instanceof LocalDate date) {
        total += date.toEpochDay();
      } else if (value instanceof BigDecimal decimal) {
        total += decimal.unscaledValue().longValueExact();
      } else if (value instanceof Number number) {
        total += number.longValue();
      }
    }
    return total;
  }

  private static long scanToArrow(Path path) throws IOException {
    ScanOptions options = ScanOptions.builder().keepDictionaries(true).build();
    try (VortexFile file = VortexFile.open(path);
        BufferAllocator allocator = new RootAllocator();
        ArrowReader reader = VortexArrow.reader(file.scan(options), allocator)) {
      long rows = 0;
      while (reader.loadNextBatch()) {
        rows += reader.getVectorSchemaRoot().getRowCount();
      }
      return rows;
    }
  }

  private long take(long[] rows) throws IOException {
    return total(mapped.take(rows).column("l_partkey"));
  }

  private long write(Path path, boolean compact) throws IOException {
    Files.deleteIfExists(path);
    DType schema = mapped.schema();
    WriteOptions options = WriteOptions.builder().compact(compact).build();
    try (VortexWriter writer = VortexWriter.create(path, schema, options)) {
      for (Batch batch : rowsToWrite) {
        writer.write(batch);
      }
      return writer.finish().rowCount();
    }
  }

  private static Literal newYear(int year) {
    return Literal.of(LocalDate.of(year, 1, 1));
  }

  private static Literal hundredths(long count) {
    return Literal.of(BigDecimal.valueOf(count, 2));
  }
}
