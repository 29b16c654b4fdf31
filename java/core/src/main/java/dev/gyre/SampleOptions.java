package dev.gyre;

import static java.util.Objects.requireNonNull;

/**
 * One shard of one epoch. Its order depends on the dataset, the seed, the epoch, the shard and the
 * shuffle with its blocks, and on nothing else. Immutable.
 */
public final class SampleOptions {
  /** How the rows of an epoch are mixed. */
  public enum Shuffle {
    /** Any row may come anywhere. Each is a point read. */
    ROWS,
    /**
     * Blocks of consecutive rows are shuffled, and then the rows of a few blocks together. Reads
     * are large, as object stores need.
     */
    BLOCKS,
    /** The dataset's own order. */
    NONE
  }

  private final byte[] numbers;
  private final Filter filter;

  private SampleOptions(Builder builder) {
    Wire.Out out = new Wire.Out().number(builder.seed).number(builder.epoch);
    out.number(builder.shard).number(builder.shards).number(builder.position).tag(builder.shuffle);
    out.number(builder.blockRows).number(builder.windowBlocks).number(builder.batchRows);
    numbers = out.toBytes();
    filter = builder.filter;
  }

  byte[] encode() {
    return new Wire.Out().raw(numbers).filter(filter).toBytes();
  }

  /** Starts from a full shuffle of all rows, with seed 0. */
  public static Builder builder() {
    return new Builder();
  }

  /** Collects the options. */
  public static final class Builder {
    private long seed;
    private long epoch;
    private int shard;
    private int shards = 1;
    private long position;
    private Shuffle shuffle = Shuffle.ROWS;
    private long blockRows;
    private int windowBlocks;
    private int batchRows;
    private Filter filter = Filter.TRUE;

    private Builder() {}

    /** Chooses the orders of all epochs. */
    public Builder seed(long value) {
      seed = value;
      return this;
    }

    /** Chooses the epoch. Each has an order of its own. */
    public Builder epoch(long number) {
      epoch = Checks.notNegative(number, "The epoch");
      return this;
    }

    /** Gives one of {@code count} shares, which differ by one row at most before the filter. */
    public Builder shard(int index, int count) {
      Checks.argument(0 <= index && index < count, "There is no shard %s among %s", index, count);
      shard = index;
      shards = count;
      return this;
    }

    /** Goes on from an earlier {@link Sampler#position()}. */
    public Builder position(long reached) {
      position = Checks.notNegative(reached, "The position");
      return this;
    }

    /** Chooses how rows are mixed. */
    public Builder shuffle(Shuffle kind) {
      shuffle = requireNonNull(kind, "kind");
      return this;
    }

    /** Sets the rows of a block, deleted ones included. The default is about 16 MiB of a file. */
    public Builder blockRows(long rows) {
      blockRows = Checks.positive(rows, "The rows of a block");
      return this;
    }

    /** Sets how many blocks are shuffled together, 8 by default. Twice as many are in memory. */
    public Builder windowBlocks(int blocks) {
      windowBlocks = (int) Checks.positive(blocks, "The blocks of a window");
      return this;
    }

    /** Sets the rows of each batch but the last, 256 by default. */
    public Builder batchRows(int rows) {
      batchRows = (int) Checks.positive(rows, "The rows of a batch");
      return this;
    }

    /** Keeps the rows for which the filter is true. It may test columns that are not read. */
    public Builder filter(Filter condition) {
      filter = requireNonNull(condition, "condition");
      return this;
    }

    /** Returns the options. */
    public SampleOptions build() {
      return new SampleOptions(this);
    }
  }
}
