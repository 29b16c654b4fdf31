package dev.gyre;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * Computes grouped totals of one or more scans in native code, so that their rows never reach Java.
 * One thread at a time may use it, and any thread may close it.
 *
 * <p>{@link #addAll} each scan, {@link #flush}, and then read the totals with {@link #next}. Scans
 * that {@linkplain ScanOptions.Builder#keepDictionaries keep dictionaries} are grouped fastest.
 */
public final class Aggregator implements AutoCloseable {
  private final Handle handle;
  private final Batch batch;

  private Aggregator(byte[] request) {
    NativeLoader.load();
    handle = new Handle(Native.beginAggregator(request));
    try {
      batch = new Batch(new Wire.In(handle.call(Native::totalsSchema)).type(), false, Map.of());
    } catch (RuntimeException | Error e) {
      handle.close();
      throw e;
    }
  }

  /** Starts with no keys and no measures. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the type of the totals: a column for each key, and then one for each measure. */
  public DType schema() {
    return batch.schema();
  }

  /**
   * Adds the scan's next batch of rows, or returns false at its end. Without keys, counts and
   * extremes of numbers leave out the zones that statistics answer for, so a scan that was begun
   * here must be finished here.
   *
   * @throws ArithmeticException if a value does not fit its type, or a divisor is zero. None of the
   *     batch's rows has then been added. They are in {@link Scan#batch()}, and both the scan and
   *     the aggregator can go on
   */
  public boolean addNext(Scan scan) throws IOException {
    Transfer refused = scan.batch().transfer;
    try {
      return scan.advance(
          rows ->
              handle.call(
                  totals -> Native.aggregateNext(totals, rows, refused.arrays, refused.header)));
    } catch (ArithmeticException e) {
      scan.batch().load();
      throw e;
    }
  }

  /** Adds all rows that the scan has left, as {@link #addNext} does. */
  public void addAll(Scan scan) throws IOException {
    boolean more = true;
    while (more) {
      more = addNext(scan);
    }
  }

  /**
   * Makes the totals so far ready for {@link #next}, and starts again from none. With no keys they
   * are one row, even if no row was added.
   */
  public void flush() {
    handle.run(Native::flushTotals);
  }

  /** Refills {@link #batch()} with totals that are ready, or returns false if there are none. */
  public boolean next() {
    Transfer to = batch.transfer;
    boolean filled =
        handle.call(totals -> Native.nextTotals(totals, to.arrays, to.header)) == Native.BATCH;
    if (filled) {
      batch.load();
    }
    return filled;
  }

  /** Returns the batch that {@link #next()} fills: always the same one, with the same vectors. */
  public Batch batch() {
    return batch;
  }

  /** Frees the groups. Closing again does nothing. */
  @Override
  public void close() {
    handle.close();
  }

  /** Collects the keys and the measures. */
  public static final class Builder {
    private final Map<String, Expression> keys = new LinkedHashMap<>();
    private final Map<String, Measure> measures = new LinkedHashMap<>();
    private long partialBytes;
    private long memoryBudget;

    private Builder() {}

    /** Groups by a column, under its own name. */
    public Builder groupBy(String column) {
      return groupBy(column, Expression.column(column));
    }

    /** Groups by a value. Nulls are one group, as are the two zeros of floats, and all NaNs. */
    public Builder groupBy(String name, Expression key) {
      keys.put(unused(name), requireNonNull(key, "key"));
      return this;
    }

    /** Adds a function of each group. */
    public Builder measure(String name, Measure measure) {
      measures.put(unused(name), requireNonNull(measure, "measure"));
      return this;
    }

    private String unused(String name) {
      boolean isUsed = keys.containsKey(requireNonNull(name, "name")) || measures.containsKey(name);
      Checks.argument(!isUsed, "Two columns of the totals are named %s", name);
      return name;
    }

    /**
     * Allows a group to be given several times, for a caller that combines partial totals. The
     * groups are then flushed when they take this many bytes, or sooner if memory is short, and
     * rows pass through as groups of their own while grouping does not pay. Read what is ready
     * after each {@link Aggregator#addNext}.
     */
    public Builder partial(long maxBytes) {
      partialBytes = Checks.positive(maxBytes, "The bytes of partial totals");
      return this;
    }

    /** Bounds the native memory of the aggregator. */
    public Builder memoryBudget(long bytes) {
      memoryBudget = Checks.positive(bytes, "The memory budget");
      return this;
    }

    /**
     * Returns an aggregator for scans with this {@link Scan#schema()}, or with another that gives
     * totals of the same types.
     */
    public Aggregator build(DType rows) {
      Wire.Out out = new Wire.Out().type(rows);
      out.list(keys.entrySet(), each -> each.getValue().encode(out.text(each.getKey())));
      out.list(measures.entrySet(), each -> each.getValue().encode(out.text(each.getKey())));
      return new Aggregator(out.number(partialBytes).number(memoryBudget).toBytes());
    }
  }
}
