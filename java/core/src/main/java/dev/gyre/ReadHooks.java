package dev.gyre;

/**
 * Lets an engine follow the reads that are made for its threads. Both methods are called on the
 * thread that opens or scans a file. See {@link Gyre#setReadHooks}.
 */
public interface ReadHooks {
  /** Does nothing. */
  ReadHooks NONE = new ReadHooks() {};

  /**
   * Wraps one read of a {@link RangeReader}, which will run on this thread or another. Gyre carries
   * over the JAAS subject and the context class loader, and this can carry over anything else.
   */
  default Runnable wrap(Runnable read) {
    return read;
  }

  /** Reports bytes that were read for this thread, whichever thread or native code read them. */
  default void recordBytes(long count) {}
}
