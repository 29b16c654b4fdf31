package dev.gyre;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import org.jspecify.annotations.Nullable;

/**
 * Reads the ranges that one opener or scan asks for. The caller's thread reads too, and is the only
 * one that hands bytes to the native side or sees a failure.
 */
final class Fetcher implements AutoCloseable {
  /** Daemons that end when idle, so they keep neither the JVM nor a class loader alive. */
  private static final Executor THREADS =
      Executors.newCachedThreadPool(
          work -> {
            Thread thread = new Thread(null, work, "gyre-fetch", 0, false);
            thread.setDaemon(true);
            return thread;
          });

  private static final int MOST_SPARE_ARRAYS = 8;

  private record Range(long offset, int length) {}

  private final SharedReader shared;
  private final int maxHelpers;

  // Guarded by this.
  private Map<Range, FutureTask<byte[]>> reads = new HashMap<>();
  private final Deque<FutureTask<byte[]>> waiting = new ArrayDeque<>();
  private final List<byte[]> spare = new ArrayList<>();
  private int helpers;
  private boolean closed;

  Fetcher(SharedReader shared) {
    this.maxHelpers = shared.reader.concurrency() - 1;
    this.shared = shared;
    shared.retain();
  }

  /** Supplies the ranges that the native side waits for, and starts on those that come next. */
  void serve(Handle handle) throws IOException {
    for (Map.Entry<Range, FutureTask<byte[]>> read : plan(handle.call(Native::wantedRanges))) {
      byte[] content = await(read.getValue());
      Range range = read.getKey();
      handle.run(target -> Native.supplyRange(target, range.offset(), content, range.length()));
      recycle(content);
    }
  }

  /** Keeps the reads that are still wanted, queues the new ones, and returns the urgent ones. */
  private synchronized List<Map.Entry<Range, FutureTask<byte[]>>> plan(long[] wanted) {
    if (closed) {
      throw new ClosedException("The scan is closed");
    }
    List<Map.Entry<Range, FutureTask<byte[]>>> urgent = new ArrayList<>();
    Map<Range, FutureTask<byte[]>> ahead = new HashMap<>();
    List<FutureTask<byte[]>> later = new ArrayList<>();
    for (int i = 0; i < wanted.length; i += 3) {
      Range range = new Range(wanted[i], (int) wanted[i + 1]);
      FutureTask<byte[]> read =
          reads.computeIfAbsent(range, key -> new FutureTask<>(() -> read(key)));
      if (wanted[i + 2] != 0) {
        urgent.add(Map.entry(range, read));
      } else {
        ahead.put(range, read);
        later.add(read);
      }
    }
    reads = ahead;
    waiting.clear();
    urgent.stream().skip(1).forEach(read -> waiting.add(read.getValue()));
    waiting.addAll(later);
    waiting.removeIf(FutureTask::isDone);
    ClassLoader context = Thread.currentThread().getContextClassLoader();
    while (helpers < Math.min(maxHelpers, waiting.size())) {
      THREADS.execute(() -> help(context));
      helpers++;
    }
    return urgent;
  }

  private byte[] read(Range range) throws IOException {
    shared.retain(); // The reader must not be closed under a read that outlasts its scan.
    try {
      byte[] content = borrow(range.length());
      shared.reader.readFully(range.offset(), content, 0, range.length());
      return content;
    } finally {
      shared.release();
    }
  }

  /** Reuses arrays, since those of a few megabytes are costly to the garbage collector. */
  private byte[] borrow(int length) {
    synchronized (this) {
      for (int i = 0; i < spare.size(); i++) {
        if (spare.get(i).length >= length) {
          return spare.remove(i);
        }
      }
    }
    return new byte[length];
  }

  /** Keeps a few of the longest arrays, shortest first. */
  private synchronized void recycle(byte[] array) {
    spare.add(array);
    spare.sort(Comparator.comparingInt(each -> each.length));
    if (spare.size() > Math.min(MOST_SPARE_ARRAYS, maxHelpers + 1)) {
      spare.remove(0);
    }
  }

  private void help(@Nullable ClassLoader context) {
    Thread.currentThread().setContextClassLoader(context); // File systems load classes through it.
    for (FutureTask<byte[]> read; (read = nextWaiting()) != null; ) {
      read.run();
    }
    Thread.currentThread().setContextClassLoader(null);
  }

  private synchronized @Nullable FutureTask<byte[]> nextWaiting() {
    FutureTask<byte[]> read = waiting.poll();
    if (read == null) {
      helpers--;
    }
    return read;
  }

  private static byte[] await(FutureTask<byte[]> read) throws IOException {
    Checks.notInterrupted();
    read.run(); // Does nothing if a helper has begun it.
    try {
      return read.get();
    } catch (InterruptedException e) {
      read.cancel(true);
      Thread.currentThread().interrupt();
      throw (IOException) new InterruptedIOException("Interrupted while reading").initCause(e);
    } catch (ExecutionException e) {
      if (e.getCause() instanceof IOException cause) {
        throw cause;
      } else if (e.getCause() instanceof RuntimeException cause) {
        throw cause;
      } else if (e.getCause() instanceof Error cause) {
        throw cause;
      }
      throw new IOException(e.getCause());
    }
  }

  /**
   * Starts no more reads. Those under way are not interrupted, since that can close a channel that
   * other scans of the file share.
   */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      waiting.clear();
      reads.clear();
      spare.clear();
    }
    shared.release();
  }
}
