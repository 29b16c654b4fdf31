package dev.gyre.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gyre.Batch;
import dev.gyre.Vector;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.List;
import org.apache.arrow.vector.FieldVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.jspecify.annotations.Nullable;

/** A sum for each column, as {@code worker.totals} makes it: the proof that all was decoded. */
final class Totals {
  private final long[] sums;

  Totals(int columns) {
    sums = new long[columns];
  }

  static Totals of(Batch batch) {
    Totals totals = new Totals(batch.columnCount());
    totals.add(batch);
    return totals;
  }

  void add(Batch batch) {
    for (int column = 0; column < sums.length; column++) {
      Vector values = batch.column(column);
      for (int row = 0; row < values.length(); row++) {
        sums[column] += sumOf(values.getObject(row));
      }
    }
  }

  void add(VectorSchemaRoot batch) {
    for (int column = 0; column < sums.length; column++) {
      FieldVector values = batch.getVector(column);
      for (int row = 0; row < batch.getRowCount(); row++) {
        sums[column] += sumOf(values.getObject(row));
      }
    }
  }

  private static long sumOf(@Nullable Object value) {
    long sum = 0;
    if (value instanceof LocalDate date) {
      return date.toEpochDay();
    } else if (value instanceof BigDecimal decimal) {
      return decimal.unscaledValue().longValueExact();
    } else if (value instanceof Float number) {
      return Float.floatToRawIntBits(number);
    } else if (value instanceof Number number) {
      return number.longValue();
    } else if (value instanceof List<?> elements) {
      for (Object each : elements) {
        sum += sumOf(each);
      }
    } else {
      for (byte each : value instanceof byte[] b ? b : String.valueOf(value).getBytes(UTF_8)) {
        sum += each;
      }
    }
    return sum;
  }

  @Override
  public String toString() {
    return Arrays.toString(sums);
  }
}
