package dev.gyre;

import dev.gyre.internal.Options;

/**
 * Bounds on what all scans together ask of their {@link RangeReader}s. Beyond them, a scan still
 * makes one read at a time on its caller's thread, so that no scan waits for another.
 *
 * @param threads the most reads under way on other threads than the callers'
 * @param bufferBytes the most heap for reads that are under way or wait to be used
 */
public record ReadLimits(int threads, long bufferBytes) {
  private static final int DEFAULT_THREADS = 128;
  private static final long MOST_DEFAULT_BYTES = 1 << 30;
  private static final long SMALLEST_JOINED_REQUEST = 1 << 20;

  /** Checks the bounds. With no threads, scans read only on their callers'. */
  public ReadLimits {
    Checks.notNegative(threads, "The number of read threads");
    Checks.positive(bufferBytes, "The size of the read buffers");
  }

  /** What the system properties say, or else what suits the heap. */
  static ReadLimits initial() {
    long heapShare = Math.min(Runtime.getRuntime().maxMemory() / 6, MOST_DEFAULT_BYTES);
    return new ReadLimits(
        Options.READ_THREADS.fromSystem().orElse(DEFAULT_THREADS),
        Options.READ_BUFFERS.fromSystem().orElse(heapShare));
  }

  /** How large the request of a window may grow: several must fit the buffers at once. */
  long largestRequest() {
    return Math.max(SMALLEST_JOINED_REQUEST, bufferBytes / 8);
  }
}
