package dev.gyre;

import java.io.IOException;

/**
 * The batches of one shard of one epoch of a {@link Dataset}. It reads the next ones in the
 * background. One thread at a time may read it, and any thread may close it.
 */
public final class Sampler implements AutoCloseable {
  private final Scan scan;

  Sampler(Scan scan) {
    this.scan = scan;
  }

  /** Refills {@link #batch()}, or returns false at the end. */
  public boolean next() throws IOException {
    return scan.next();
  }

  /** Returns the batch that {@link #next()} fills: always the same one, with the same vectors. */
  public Batch batch() {
    return scan.batch();
  }

  /** Returns the index in the dataset of each row of the current batch. */
  public long[] indices() {
    return new CursorState(scan).indices();
  }

  /**
   * Returns how far the epoch has come with the current batch. A sampler that starts at this {@link
   * SampleOptions.Builder#position} gives the rows that this one has yet to give.
   */
  public long position() {
    return new CursorState(scan).position();
  }

  /** Returns the same batches as a scan, for Arrow or for its counters. */
  public Scan asScan() {
    return scan;
  }

  /** Frees the sampler, and stops its reads. */
  @Override
  public void close() {
    scan.close();
  }
}
