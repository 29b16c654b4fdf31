package dev.gyre;

import java.io.Closeable;
import java.io.IOException;

/**
 * The bytes of one file, wherever they are. Gyre calls it from Java threads only, with the JAAS
 * subject and the context class loader of the thread that scans.
 *
 * <p>A read that fails with an {@link IOException}, or an exception caused by one, is tried up to
 * four times in about a second. A missing file, a denial of access ({@link
 * java.nio.file.FileSystemException}) and an interrupt are final. What the last attempt throws
 * reaches the caller of the scan.
 */
public interface RangeReader extends Closeable {
  /** Returns the name that error messages use for the file. */
  String name();

  /** Returns the size of the file in bytes. */
  long length() throws IOException;

  /** Reads exactly {@code length} bytes or throws. Several threads may call it at once. */
  void readFully(long position, byte[] buffer, int offset, int length) throws IOException;

  /**
   * Returns how many reads one scan may have under way, within the {@link ReadLimits} of all scans.
   * With 1, which suits a local disk, a scan reads on its caller's thread, in smaller requests, and
   * fetches nothing ahead.
   */
  default int concurrency() {
    return 128;
  }

  /**
   * Returns the size of the blocks that this reader can only fetch whole, as from an encrypted
   * file. Ranges that lie closer than that are read as one.
   */
  default int blockSize() {
    return 1;
  }

  /** Called once, when the file and all its scans are closed, or when opening fails. */
  @Override
  default void close() throws IOException {}
}
