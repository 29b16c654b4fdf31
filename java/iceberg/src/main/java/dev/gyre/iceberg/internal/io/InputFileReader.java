package dev.gyre.iceberg.internal.io;

import dev.gyre.RangeReader;
import java.io.IOException;
import org.apache.iceberg.io.InputFile;

/** What all readers of an input file share. */
abstract class InputFileReader implements RangeReader {
  final InputFile file;
  private volatile boolean closed;

  InputFileReader(InputFile file) {
    this.file = file;
  }

  /** Reads a range that is not empty. */
  abstract void read(long position, byte[] buffer, int offset, int length) throws IOException;

  @Override
  public final String name() {
    return file.location();
  }

  @Override
  public final long length() {
    return file.getLength();
  }

  @Override
  public final void readFully(long position, byte[] buffer, int offset, int length)
      throws IOException {
    if (closed) {
      throw new IOException("The reader of " + name() + " is closed");
    }
    if (length > 0) { // An object store refuses an empty range.
      read(position, buffer, offset, length);
    }
  }

  @Override
  public void close() throws IOException {
    closed = true;
  }
}
