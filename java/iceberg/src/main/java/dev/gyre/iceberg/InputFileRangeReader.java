package dev.gyre.iceberg;

import dev.gyre.RangeReader;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.io.CloseableGroup;
import org.apache.iceberg.io.IOUtil;
import org.apache.iceberg.io.InputFile;
import org.apache.iceberg.io.RangeReadable;
import org.apache.iceberg.io.SeekableInputStream;

/**
 * Reads a file through Iceberg's {@code FileIO}, with its credentials and encryption. For example,
 * {@code VortexFile.open(new InputFileRangeReader(table.io().newInputFile(dataFile)))}.
 */
public final class InputFileRangeReader implements RangeReader {
  /** An idle stream may hold on to a connection of the client's pool. */
  private static final int MOST_IDLE_STREAMS = 8;

  private final InputFile file;

  /** Iceberg's streams are not thread-safe, so each read under way has one to itself. */
  private final Deque<SeekableInputStream> idle = new ArrayDeque<>();

  private boolean closed;

  /** Makes a reader, which opens nothing until the first read. */
  public InputFileRangeReader(InputFile file) {
    this.file = Objects.requireNonNull(file, "file");
  }

  @Override
  public String name() {
    return file.location();
  }

  @Override
  public long length() {
    return file.getLength();
  }

  /** A local disk has no latency to hide, so handing reads to other threads would only cost. */
  @Override
  public int concurrency() {
    boolean local =
        file instanceof HadoopInputFile && (name().startsWith("file:") || name().startsWith("/"));
    return local ? 1 : RangeReader.super.concurrency();
  }

  @Override
  public void readFully(long position, byte[] buffer, int offset, int length) throws IOException {
    if (length == 0) {
      return; // An object store refuses an empty range.
    }
    SeekableInputStream stream = borrow();
    try {
      if (stream instanceof RangeReadable ranges) {
        ranges.readFully(position, buffer, offset, length);
      } else {
        stream.seek(position);
        IOUtil.readFully(stream, buffer, offset, length);
      }
    } catch (IOException | RuntimeException | Error e) {
      try (stream) { // Its state is unknown.
        throw e;
      }
    }
    if (!giveBack(stream)) {
      stream.close();
    }
  }

  private SeekableInputStream borrow() throws IOException {
    synchronized (this) {
      if (closed) {
        throw new IOException("The reader of " + name() + " is closed");
      }
      if (!idle.isEmpty()) {
        return idle.pop();
      }
    }
    return file.newStream();
  }

  private synchronized boolean giveBack(SeekableInputStream stream) {
    return !closed && idle.size() < MOST_IDLE_STREAMS && idle.offerFirst(stream);
  }

  @Override
  public void close() throws IOException {
    try (CloseableGroup streams = new CloseableGroup()) {
      synchronized (this) {
        closed = true;
        idle.forEach(streams::addCloseable);
        idle.clear();
      }
    }
  }
}
