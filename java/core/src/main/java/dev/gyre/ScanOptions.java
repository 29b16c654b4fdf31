package dev.gyre;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/** Which rows and columns a scan reads, and how it hands them over. Immutable. */
public final class ScanOptions {
  /** Reads everything. */
  public static final ScanOptions ALL = builder().build();

  /** How a filter compares floating-point numbers. */
  public enum FloatRules {
    /** As in Spark SQL: the two zeros are equal, and all NaNs are equal and above infinity. */
    SQL,
    /** IEEE 754's total order, in which only equal bits are equal. */
    TOTAL_ORDER
  }

  private final Projection projection;
  private final @Nullable ReadSchema schema;
  private final Filter filter;
  private final Filter optionalFilter;
  private final FloatRules floatRules;
  private final @Nullable RowRange rows;
  private final RowSet selection;
  private final boolean selectionIncludes;
  private final @Nullable Nearest nearest;
  private final long limit;
  final boolean positions;
  private final boolean pruneOnly;
  private final int batchRows;
  private final long batchBytes;
  private final boolean keepDictionaries;
  private final long memoryBudget;

  private ScanOptions(Builder builder) {
    projection = builder.projection;
    schema = builder.schema;
    filter = builder.filter;
    optionalFilter = builder.optionalFilter;
    floatRules = builder.floatRules;
    rows = builder.rows;
    selection = builder.selection;
    selectionIncludes = builder.selectionIncludes;
    nearest = builder.nearest;
    limit = builder.limit;
    positions = builder.positions;
    pruneOnly = builder.pruneOnly;
    batchRows = builder.batchRows;
    batchBytes = builder.batchBytes;
    keepDictionaries = builder.keepDictionaries;
    memoryBudget = builder.memoryBudget;
  }

  byte[] encode() {
    Wire.Out out = new Wire.Out().projection(projection).flag(schema != null);
    if (schema != null) {
      schema.encode(out);
    }
    out.filter(filter).filter(optionalFilter).tag(floatRules);
    long start = rows == null ? 0 : rows.start();
    long end = rows == null ? Long.MAX_VALUE : rows.end();
    selection.encode(out.number(start).number(end).flag(selectionIncludes), start, end);
    out.flag(nearest != null);
    if (nearest != null) {
      nearest.encode(out);
    }
    out.number(limit).flag(positions).flag(pruneOnly).flag(keepDictionaries);
    return out.number(batchRows).number(batchBytes).number(memoryBudget).toBytes();
  }

  /** Starts from a scan of everything. */
  public static Builder builder() {
    return new Builder();
  }

  /** Collects the options. */
  public static final class Builder {
    private Projection projection = Projection.ALL;
    private @Nullable ReadSchema schema;
    private Filter filter = Filter.TRUE;
    private Filter optionalFilter = Filter.TRUE;
    private FloatRules floatRules = FloatRules.SQL;
    private @Nullable RowRange rows;
    private RowSet selection = RowSet.EMPTY;
    private boolean selectionIncludes;
    private @Nullable Nearest nearest;
    private long limit = Long.MAX_VALUE;
    private boolean positions;
    private boolean pruneOnly;
    private int batchRows;
    private long batchBytes;
    private boolean keepDictionaries;
    private long memoryBudget;

    private Builder() {}

    /** Reads these top-level columns, in this order. */
    public Builder columns(String... names) {
      return projection(Projection.of(names));
    }

    /** Reads these fields. */
    public Builder projection(Projection fields) {
      projection = requireNonNull(fields, "fields");
      return this;
    }

    /** Reads the file as this schema, in place of a projection. Filters then name its fields. */
    public Builder schema(ReadSchema wanted) {
      schema = requireNonNull(wanted, "wanted");
      return this;
    }

    /** Keeps the rows for which the filter is true. It may test columns that are not read. */
    public Builder filter(Filter condition) {
      filter = requireNonNull(condition, "condition");
      return this;
    }

    /**
     * Sets a filter that only saves work, such as one on the keys of a join. It skips zones, and
     * tests rows until that stops paying, so rows for which it is not true may or may not be given.
     */
    public Builder optionalFilter(Filter condition) {
      optionalFilter = requireNonNull(condition, "condition");
      return this;
    }

    /** Chooses how the filter compares floats. The default is {@link FloatRules#SQL}. */
    public Builder floatRules(FloatRules rules) {
      floatRules = requireNonNull(rules, "rules");
      return this;
    }

    /** Reads only this range of rows, such as a split. */
    public Builder rows(RowRange range) {
      rows = requireNonNull(range, "range");
      return this;
    }

    /** Reads only the rows at these positions in the file, each once and in the file's order. */
    public Builder include(long... rowPositions) {
      return select(RowSet.of(rowPositions), true);
    }

    /** Skips the rows at these positions in the file. Replaces any earlier selection. */
    public Builder exclude(long... rowPositions) {
      return exclude(RowSet.of(rowPositions));
    }

    /** Skips these rows of the file, such as deleted ones. Replaces any earlier selection. */
    public Builder exclude(RowSet rowPositions) {
      return select(requireNonNull(rowPositions, "rowPositions"), false);
    }

    private Builder select(RowSet rowPositions, boolean includes) {
      selection = rowPositions;
      selectionIncludes = includes;
      return this;
    }

    /**
     * Gives only the nearest of the rows that pass, in the file's order. Other columns than the
     * vectors are read for those rows alone.
     */
    public Builder nearest(Nearest search) {
      nearest = requireNonNull(search, "search");
      return this;
    }

    /** Stops after this many rows. */
    public Builder limit(long maxRows) {
      limit = Checks.notNegative(maxRows, "The limit");
      return this;
    }

    /** Gives each row's position in the file, through {@link Batch#position(int)}. */
    public Builder positions(boolean wanted) {
      positions = wanted;
      return this;
    }

    /**
     * Uses the filter only to skip zones in which no row can match. Each batch is then a run of
     * consecutive rows, of which some may not match.
     */
    public Builder pruneOnly(boolean only) {
      pruneOnly = only;
      return this;
    }

    /** Bounds the rows of a batch. */
    public Builder batchRows(int maxRows) {
      batchRows = (int) Checks.positive(maxRows, "The rows of a batch");
      return this;
    }

    /** Bounds the decoded bytes of a batch, which still holds at least one row. */
    public Builder batchBytes(long maxBytes) {
      batchBytes = Checks.positive(maxBytes, "The bytes of a batch");
      return this;
    }

    /** Hands over dictionary-encoded strings as codes; see {@link Vector#dictionary()}. */
    public Builder keepDictionaries(boolean keep) {
      keepDictionaries = keep;
      return this;
    }

    /** Bounds the native memory of the scan. */
    public Builder memoryBudget(long bytes) {
      memoryBudget = Checks.positive(bytes, "The memory budget");
      return this;
    }

    /** Returns the options. */
    public ScanOptions build() {
      return new ScanOptions(this);
    }
  }
}
