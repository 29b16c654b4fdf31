package dev.gyre;

import java.io.Closeable;
import java.io.IOException;

/**
 * The bytes of one file, wherever they are. Gyre calls it from Java threads only, and what it
 * throws reaches the caller of the scan.
 */
public interface RangeReader extends Closeable {
  /** Returns the name that error messages use for the file. */
  String name();

  /** Returns the size of the file in bytes. */
  long length() throws IOException;

  /** Reads exactly {@code length} bytes or throws. Several threads may call it at once. */
  void readFully(long position, byte[] buffer, int offset, int length) throws IOException;

  /**
   * Returns how many reads one scan may have under way. With 1, which suits a local disk, a scan
   * reads on its caller's thread, in smaller requests, and fetches nothing ahead.
   */
  default int concurrency() {
    return 128;
  }

  /** Called once, when the file and all its scans are closed, or when opening fails. */
  @Override
  default void close() throws IOException {}
}
