package dev.gyre.iceberg.internal.write;

import dev.gyre.VortexWriter;
import dev.gyre.WriteSummary;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.apache.iceberg.Metrics;
import org.apache.iceberg.io.FileAppender;
import org.apache.iceberg.io.PositionOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes one file. Iceberg has no way to abort an appender, so one that fails frees itself, and
 * from then on refuses to close, so that the file cannot be committed. The exception is in a task
 * that has failed: Iceberg deletes its files, but only if all of them close.
 */
final class VortexAppender<D> implements FileAppender<D> {
  /** Bounds the offsets in a manifest entry when the split size is tiny. */
  private static final long MIN_SPLIT_ROWS = 4096;

  private final String location;
  private final PositionOutputStream stream;
  private final VortexWriter writer;
  private final Encoder<D> encoder;
  private final Function<WriteSummary, Metrics> toMetrics;
  private final long splitSize;
  private @Nullable Throwable failure;
  private @Nullable WriteSummary summary;
  private long storedLength;
  private boolean discarded;

  VortexAppender(
      String location,
      PositionOutputStream stream,
      VortexWriter writer,
      Encoder<D> encoder,
      Function<WriteSummary, Metrics> toMetrics,
      long splitSize) {
    this.location = location;
    this.stream = stream;
    this.writer = writer;
    this.encoder = encoder;
    this.toMetrics = toMetrics;
    this.splitSize = splitSize;
  }

  @Override
  public void add(D row) {
    try {
      encoder.write(row);
    } catch (IOException e) {
      throw failed(e);
    } catch (RuntimeException | Error e) {
      abandon(e);
      throw e;
    }
  }

  /** After closing, the length in storage, which for an encrypted file is more than was written. */
  @Override
  public long length() {
    try {
      return summary != null || discarded ? storedLength : writer.estimatedSize();
    } catch (IOException e) {
      throw failed(e);
    } catch (RuntimeException | Error e) {
      abandon(e);
      throw e;
    }
  }

  @Override
  public void close() throws IOException {
    if (summary != null) {
      return;
    }
    if (encoder.taskHasFailed()) {
      abandon(new IOException("The task that wrote " + location + " failed"));
      discarded = true;
      return;
    }
    if (failure != null) {
      // Not as the cause: the caller is likely to add this to that failure, which makes a cycle.
      throw new IOException("Cannot finish " + location + " after a failed write: " + failure);
    }
    try {
      WriteSummary written = writer.finish();
      stream.close();
      storedLength = stream.storedLength();
      summary = written;
    } catch (IOException | RuntimeException | Error e) {
      abandon(e);
      throw e;
    }
  }

  @Override
  public Metrics metrics() {
    return discarded ? new Metrics(0L, null, null, null, null) : toMetrics.apply(finished());
  }

  /**
   * Cuts the file into equal parts, a power of two of them so that they also combine evenly. A file
   * of one part has no offsets, which leaves a reader free to cut it to its own size.
   */
  @Override
  public @Nullable List<Long> splitOffsets() {
    if (discarded) {
      return null;
    }
    long bytes = finished().fileBytes();
    long wanted = Long.highestOneBit(2 * ((bytes - 1) / splitSize) + 1);
    long parts = Math.min(Math.min(wanted, bytes), finished().rowCount() / MIN_SPLIT_ROWS);
    return parts < 2
        ? null
        : LongStream.range(0, parts).map(part -> bytes * part / parts).boxed().toList();
  }

  private WriteSummary finished() {
    if (summary == null) {
      throw new IllegalStateException("The file " + location + " is not finished");
    }
    return summary;
  }

  private UncheckedIOException failed(IOException cause) {
    abandon(cause);
    return new UncheckedIOException("Cannot write " + location, cause);
  }

  private void abandon(Throwable cause) {
    if (failure == null && summary == null) {
      failure = cause;
      writer.abort();
      try {
        stream.close();
      } catch (IOException | RuntimeException e) {
        if (e != cause) {
          cause.addSuppressed(e);
        }
      }
    }
  }
}
