package dev.gyre.iceberg.internal.read;

/** Fits Iceberg's batch size, which is only a bound, to the way that Vortex decodes. */
public final class BatchSize {
  /** Bit-packed columns decode this many rows at a time. */
  private static final int BLOCK_ROWS = 1024;

  private BatchSize() {}

  /** Rounds down, since Iceberg's default of 5,000 would end each batch inside a block. */
  public static int inWholeBlocks(int rows) {
    return rows > BLOCK_ROWS ? rows - rows % BLOCK_ROWS : rows;
  }
}
