package dev.gyre;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Reads the ranges that one opener or scan asks for, through the scheduler. The caller's thread
 * reads too, and is the only one that hands bytes to the native side or sees a failure.
 */
final class Fetcher implements AutoCloseable {
  private record Range(long offset, int length) {}

  private final ReadScheduler scheduler = ReadScheduler.shared();
  private final SharedReader shared;
  private final int blockSize;
  private final ReadScheduler.Line line;

  /** Those that are wanted, and not yet in the hands of the caller. Guarded by this. */
  private final Map<Range, Job<byte[]>> reads = new HashMap<>();

  private volatile boolean closed;

  Fetcher(SharedReader shared) {
    int helpers = shared.reader.concurrency() - 1;
    this.blockSize = shared.reader.blockSize();
    this.shared = shared;
    shared.retain();
    this.line = scheduler.openLine(helpers);
  }

  /**
   * Supplies the ranges that the native side waits for, and starts on those that come next. Returns
   * the bytes supplied.
   */
  long serve(Handle handle) throws IOException {
    long supplied = 0;
    for (Range range : plan(handle.call(Native::wantedRanges))) {
      Job<byte[]> read = take(range);
      try {
        Checks.notInterrupted();
        line.runIfWaiting(read);
        byte[] content = read.await();
        handle.run(target -> Native.supplyRange(target, range.offset(), content, range.length()));
        supplied += range.length();
      } finally {
        drop(read);
      }
    }
    return supplied;
  }

  /** Keeps the reads that are still wanted, queues the new ones, and returns the urgent ones. */
  private List<Range> plan(long[] triples) {
    Map<Range, Boolean> wanted = new LinkedHashMap<>();
    for (int i = 0; i < triples.length; i += 3) {
      wanted.put(new Range(triples[i], (int) triples[i + 1]), triples[i + 2] != 0);
    }
    List<Range> urgent = wanted.keySet().stream().filter(wanted::get).toList();
    Caller caller = Caller.current();
    List<Job<byte[]>> stale = new ArrayList<>();
    synchronized (this) {
      checkOpen();
      Map<Range, Job<byte[]>> fresh = new LinkedHashMap<>();
      for (Range range : wanted.keySet()) {
        if (!reads.containsKey(range)) {
          fresh.put(range, new Job<>(caller, scheduler.hooks, heapFor(range), () -> read(range)));
        }
      }
      reads
          .entrySet()
          .removeIf(read -> !wanted.containsKey(read.getKey()) && stale.add(read.getValue()));
      reads.putAll(fresh);
      line.add(fresh.values(), urgent.stream().map(reads::get).toList());
    }
    stale.forEach(this::drop);
    return urgent;
  }

  /** A reader of whole blocks has its own copy of them. */
  private long heapFor(Range range) {
    long blocks = blockSize > 1 ? range.length() + 3L * blockSize : 0;
    return ReadBuffers.capacity(range.length()) + blocks;
  }

  private synchronized Job<byte[]> take(Range range) {
    checkOpen();
    return Objects.requireNonNull(reads.remove(range), "Two threads read one scan");
  }

  private void checkOpen() {
    if (closed) {
      throw new ClosedException("The scan is closed");
    }
  }

  private byte[] read(Range range) throws IOException {
    shared.retain(); // The reader must not be closed under a read that outlasts its scan.
    try {
      byte[] content = scheduler.borrow(range.length());
      Retries.run(
          () -> shared.reader.readFully(range.offset(), content, 0, range.length()), () -> !closed);
      return content;
    } finally {
      shared.release();
    }
  }

  /** Lets go of a read. One that is under way keeps its buffer until it ends. */
  @SuppressWarnings("FutureReturnValueIgnored")
  private void drop(Job<byte[]> read) {
    if (!line.withdraw(read)) {
      read.result.whenComplete((content, failure) -> line.release(read, content));
    }
  }

  /**
   * Starts no more reads. Those under way are not interrupted, since that can close a channel that
   * other scans of the file share.
   */
  @Override
  public void close() {
    List<Job<byte[]>> unused;
    synchronized (this) {
      closed = true;
      unused = List.copyOf(reads.values());
      reads.clear();
    }
    // All are withdrawn first, or the room that one gives back would start another.
    unused.stream().filter(read -> !line.withdraw(read)).toList().forEach(this::drop);
    line.close();
    shared.release();
  }
}
