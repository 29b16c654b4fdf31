package dev.gyre;

import java.io.IOException;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A pass over some rows of a file, in the file's order, or of a {@link Dataset}. One thread at a
 * time may read it, and any thread may close it.
 */
public final class Scan implements AutoCloseable {
  final Handle handle;
  private final @Nullable Fetcher fetcher;
  private final @Nullable CursorReads cursorReads;
  private final Batch batch;
  private final ReadScheduler scheduler = ReadScheduler.shared();
  private final ReadHooks hooks = scheduler.hooks;
  private final boolean reportsLocalReads;
  private final boolean readsAhead;
  private long readAhead;
  private long reportedBytes;

  Scan(LongSupplier begin, VortexFile file, boolean positions) {
    SharedReader reader = file.reader;
    Fetcher source = reader == null ? null : new Fetcher(reader, /* isScan= */ true);
    Runnable release = source == null ? () -> {} : source::close;
    Handle begun = null;
    try {
      begun = new Handle(begin.getAsLong(), release);
      batch =
          new Batch(new Wire.In(begun.call(Native::scanSchema)).type(), positions, file.extensions);
    } catch (RuntimeException | Error e) {
      if (begun == null) {
        release.run();
      } else {
        begun.close();
      }
      throw e;
    }
    handle = begun;
    fetcher = source;
    cursorReads = null;
    readsAhead = source != null && file.readsAhead;
    reportsLocalReads = file.isLocal && hooks != ReadHooks.NONE;
  }

  /** A scan of a dataset, whose rows come from scans of its files. */
  Scan(long cursor, OpenFiles files, Batch batch) {
    CursorReads reads = new CursorReads(files);
    this.batch = batch;
    handle = new Handle(cursor, reads::close);
    cursorReads = reads;
    fetcher = null;
    readsAhead = false;
    reportsLocalReads = false;
  }

  /** Returns the type of the rows that this scan gives. */
  public DType schema() {
    return batch.schema();
  }

  /**
   * Refills {@link #batch()} with at least one row, or returns false at the end.
   *
   * @throws IOException what the {@link RangeReader} threw, or an {@link
   *     java.io.InterruptedIOException} if the thread is interrupted
   */
  public boolean next() throws IOException {
    boolean filled =
        advance(scan -> Native.next(scan, batch.transfer.arrays, batch.transfer.header));
    if (filled) {
      batch.load();
    }
    return filled;
  }

  /** Polls, and fetches what the poll needs, until there is a batch or the scan ends. */
  boolean advance(Handle.Call<Integer, IOException> poll) throws IOException {
    while (true) {
      Checks.notInterrupted();
      if (readsAhead) {
        shareReadAhead();
      }
      int step = handle.call(poll);
      switch (step) {
        case Native.STARTS_READS -> Objects.requireNonNull(cursorReads).start(handle);
        case Native.NEEDS_READS -> Objects.requireNonNull(cursorReads).finish();
        case Native.NEEDS_BYTES -> {
          Objects.requireNonNull(fetcher, "Only a range reader is asked for bytes").serve(handle);
          report(fetcher.bytes.get());
        }
        default -> {
          if (reportsLocalReads) {
            report(counters().bytesRead());
          }
          return step == Native.BATCH;
        }
      }
    }
  }

  /** The scan's share changes as others open and close. */
  private void shareReadAhead() {
    long share = scheduler.readAheadShare();
    if (share != readAhead) {
      readAhead = share;
      handle.run(scan -> Native.setReadAhead(scan, share));
    }
  }

  private void report(long bytesSoFar) {
    hooks.recordBytes(bytesSoFar - reportedBytes);
    reportedBytes = bytesSoFar;
  }

  /** Returns the batch that {@link #next()} fills: always the same one, with the same vectors. */
  public Batch batch() {
    return batch;
  }

  /** Returns what the scan has done so far. Ask before closing it. */
  public ScanCounters counters() {
    if (cursorReads != null) {
      return cursorReads.counters();
    }
    long[] counts = handle.call(Native::counters);
    if (fetcher != null) { // One of its reads may answer many of the native side's requests.
      counts[0] = fetcher.requests.get();
      counts[1] = fetcher.bytes.get();
    }
    return new ScanCounters(counts[0], counts[1], counts[2], counts[3], counts[4]);
  }

  /** Frees the scan. Closing again does nothing, and {@link #next()} then throws. */
  @Override
  public void close() {
    handle.close();
  }
}
