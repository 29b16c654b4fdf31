package dev.gyre;

import static java.util.function.Predicate.not;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Reads the ranges that one opener or scan asks for, through the scheduler. The caller's thread
 * reads too, and is the only one that hands bytes to the native side or sees a failure.
 */
final class Fetcher implements AutoCloseable {
  /** How the native side wants a range. With 0, it is likely to be needed next. */
  private static final int NOW = 1;

  /** The range is a large one to keep, from which those inside it are supplied. */
  private static final int KEPT = 2;

  private record Range(long offset, int length) {
    boolean covers(Range other) {
      return offset <= other.offset && other.offset + other.length <= offset + length;
    }
  }

  /** The urgent parts of one read. */
  private record Delivery(Range read, boolean isKept, List<Range> parts) {}

  private final ReadScheduler scheduler = ReadScheduler.shared();
  private final SharedReader shared;
  private final int blockSize;
  private final ReadScheduler.Line line;

  /** Those that are wanted, and not in the hands of the caller. Guarded by this. */
  private final Map<Range, Job<byte[]>> reads = new HashMap<>();

  private volatile boolean closed;

  /** The reads whose bytes were used. */
  final AtomicLong requests = new AtomicLong();

  final AtomicLong bytes = new AtomicLong();

  Fetcher(SharedReader shared, boolean isScan) {
    int helpers = shared.reader.concurrency() - 1;
    this.blockSize = shared.reader.blockSize();
    this.shared = shared;
    shared.retain();
    this.line = scheduler.openLine(helpers, isScan);
  }

  /** Supplies the ranges that the native side waits for, and starts on those that come next. */
  void serve(Handle handle) throws IOException {
    for (Delivery delivery : plan(handle.call(Native::wantedRanges))) {
      Job<byte[]> read = take(delivery.read);
      boolean kept = false;
      try {
        Checks.notInterrupted();
        line.runIfWaiting(read);
        byte[] content = read.await();
        if (!read.used) {
          read.used = true;
          requests.incrementAndGet();
          bytes.addAndGet(delivery.read.length);
        }
        for (Range part : delivery.parts) {
          int start = (int) (part.offset - delivery.read.offset);
          handle.run(
              target -> Native.supplyRange(target, part.offset, content, start, part.length));
        }
        kept = delivery.isKept && putBack(delivery.read, read);
      } finally {
        if (!kept) {
          drop(read);
        }
      }
    }
  }

  /** Keeps the reads that are still wanted, queues the new ones, and returns the urgent ones. */
  private Collection<Delivery> plan(long[] triples) {
    Map<Range, Boolean> asked = new LinkedHashMap<>();
    Set<Range> kept = new LinkedHashSet<>();
    for (int i = 0; i < triples.length; i += 3) {
      Range range = new Range(triples[i], (int) triples[i + 1]);
      if (triples[i + 2] == KEPT) {
        kept.add(range);
      } else {
        asked.merge(range, triples[i + 2] == NOW, Boolean::logicalOr);
      }
    }
    Caller caller = Caller.current();
    Map<Range, Delivery> urgent = new LinkedHashMap<>();
    List<Job<byte[]>> stale;
    synchronized (this) {
      checkOpen();
      Set<Range> wanted = new LinkedHashSet<>();
      asked.forEach(
          (part, now) -> {
            Range read = reads.containsKey(part) ? part : holder(kept, part);
            wanted.add(read);
            if (now) {
              urgent.putIfAbsent(read, new Delivery(read, kept.contains(read), new ArrayList<>()));
              urgent.get(read).parts.add(part);
            }
          });
      wanted.addAll(kept);
      Map<Range, Job<byte[]>> fresh = new LinkedHashMap<>();
      for (Range range : wanted) {
        if (!reads.containsKey(range)) {
          fresh.put(range, new Job<>(caller, scheduler.hooks, heapFor(range), () -> read(range)));
        }
      }
      stale = reads.keySet().stream().filter(not(wanted::contains)).map(reads::get).toList();
      reads.keySet().retainAll(wanted);
      reads.putAll(fresh);
      line.add(fresh.values(), urgent.keySet().stream().map(reads::get).toList());
    }
    dropAll(stale);
    return urgent.values();
  }

  private static Range holder(Set<Range> kept, Range part) {
    return kept.stream().filter(range -> range.covers(part)).findFirst().orElse(part);
  }

  private synchronized boolean putBack(Range range, Job<byte[]> read) {
    return !closed && reads.putIfAbsent(range, read) == null;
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

  /** Withdraws all before it frees any, or the room that one gives back would start another. */
  private void dropAll(List<Job<byte[]>> unused) {
    unused.stream().filter(read -> !line.withdraw(read)).toList().forEach(this::drop);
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
    dropAll(unused);
    line.close();
    shared.release();
  }
}
