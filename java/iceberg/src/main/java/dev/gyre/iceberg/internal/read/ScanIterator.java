package dev.gyre.iceberg.internal.read;

import dev.gyre.Scan;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.NoSuchElementException;
import org.apache.iceberg.io.CloseableIterator;

/** The rows or batches of one scan, which it frees at the end, on failure, or when closed. */
final class ScanIterator<D> implements CloseableIterator<D> {
  private final String location;
  private final Scan scan;
  private final Decoder<D> decoder;
  private int next;
  private int loaded;

  /** Set only at the true end: after a failure or an early close, asking for more must throw. */
  private boolean exhausted;

  ScanIterator(String location, Scan scan, Decoder<D> decoder) {
    this.location = location;
    this.scan = scan;
    this.decoder = decoder;
  }

  @Override
  public boolean hasNext() {
    return next < loaded || (!exhausted && advance());
  }

  private boolean advance() {
    next = 0;
    loaded = 0;
    try {
      exhausted = !scan.next();
      loaded = exhausted ? 0 : decoder.load();
      return !exhausted;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read " + location, e);
    } finally {
      if (loaded == 0) {
        scan.close();
      }
    }
  }

  @Override
  public D next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return decoder.get(next++);
  }

  @Override
  public void close() {
    scan.close();
  }
}
