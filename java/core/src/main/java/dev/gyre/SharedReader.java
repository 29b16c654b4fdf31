package dev.gyre;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.concurrent.atomic.AtomicInteger;

/** A caller's range reader, which is closed when the file and the last of its scans let go. */
final class SharedReader {
  final RangeReader reader;
  private final AtomicInteger users = new AtomicInteger(1);

  SharedReader(RangeReader reader) {
    this.reader = reader;
  }

  void retain() {
    if (users.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0) {
      throw new ClosedException("The file is closed");
    }
  }

  void release() {
    if (users.decrementAndGet() == 0) {
      try {
        reader.close();
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
