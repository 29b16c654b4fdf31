package dev.gyre;

import java.io.IOException;

/**
 * Reads the ranges that one opener or scan asks for, and hands them to it on the caller's thread.
 */
final class Fetcher implements AutoCloseable {
  private final SharedReader shared;

  Fetcher(SharedReader shared) {
    shared.retain();
    this.shared = shared;
  }

  /** Fetches what the native side waits for. */
  void serve(Handle handle) throws IOException {
    long[] ranges = handle.call(Native::wantedRanges);
    for (int i = 0; i < ranges.length; i += 3) {
      long offset = ranges[i];
      byte[] content = new byte[Math.toIntExact(ranges[i + 1])];
      shared.reader.readFully(offset, content, 0, content.length);
      handle.run(h -> Native.supply(h, offset, content, content.length));
    }
  }

  @Override
  public void close() {
    shared.release();
  }
}
