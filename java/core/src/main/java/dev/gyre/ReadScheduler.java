package dev.gyre;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Shares helper threads and buffers among all scans, within the {@link ReadLimits}.
 *
 * <p>Helpers only speed a scan up. Its caller runs any job that it needs and no helper has begun,
 * so a full executor, or helpers that are stuck on another store, never stop it.
 */
final class ReadScheduler {
  private static final int IDLE_THREAD_SECONDS = 60;

  private static @Nullable ReadScheduler shared;

  volatile ReadHooks hooks = ReadHooks.NONE;
  private volatile ReadLimits limits;
  private final ReadBuffers buffers = new ReadBuffers();

  /** Daemons that end when idle, so they keep neither the JVM nor a class loader alive. */
  private final ThreadPoolExecutor ownThreads =
      new ThreadPoolExecutor(
          0,
          1,
          IDLE_THREAD_SECONDS,
          TimeUnit.SECONDS,
          new SynchronousQueue<>(),
          work -> {
            Thread thread = new Thread(null, work, "gyre-read", 0, false);
            thread.setContextClassLoader(null);
            thread.setDaemon(true);
            return thread;
          });

  // Guarded by this.
  private Executor executor = ownThreads;
  private int helpers;
  private boolean helperCalled;
  private int scans;

  /** The lines with jobs that wait, the longest unserved first. */
  private final Set<Line> queued = new LinkedHashSet<>();

  private ReadScheduler(ReadLimits initial) {
    limits = initial;
    ownThreads.setMaximumPoolSize(Math.max(1, initial.threads()));
  }

  /** A bad system property is not remembered, so each caller sees it. */
  static synchronized ReadScheduler shared() {
    if (shared == null) {
      shared = new ReadScheduler(ReadLimits.initial());
    }
    return shared;
  }

  ReadLimits limits() {
    return limits;
  }

  synchronized void setLimits(ReadLimits changed) {
    limits = changed;
    ownThreads.setMaximumPoolSize(Math.max(1, changed.threads()));
  }

  synchronized void setExecutor(@Nullable Executor changed) {
    executor = changed == null ? ownThreads : changed;
    helperCalled = false;
  }

  long bufferBytes() {
    return buffers.heldAndSpare();
  }

  /** An array of at least this length, for a job that is running. */
  byte[] borrow(int length) {
    return buffers.borrow(length, limits.bufferBytes());
  }

  /** What one scan may keep of a stretch of its file, if all scans are to keep as much. */
  synchronized long readAheadShare() {
    return aheadLimit() / Math.max(1, scans);
  }

  /** Bytes that are read ahead may lie unused for long, so they leave room for urgent ones. */
  private long aheadLimit() {
    return limits.bufferBytes() / 4 * 3;
  }

  /** Starts a line of jobs, of which helpers run up to this many at once. */
  synchronized Line openLine(int mostHelpers, boolean isScan) {
    scans += isScan ? 1 : 0;
    return new Line(mostHelpers, isScan);
  }

  /** Calls one helper if there is work for it. Each calls the next as it starts on a job. */
  private void callHelper() {
    Executor target;
    synchronized (this) {
      if (helperCalled || helpers >= limits.threads() || nextLine() == null) {
        return;
      }
      helperCalled = true;
      target = executor;
    }
    boolean accepted = false;
    try {
      target.execute(this::help);
      accepted = true;
    } catch (RejectedExecutionException e) {
      // The job waits for another helper, or for its caller.
    } finally {
      if (!accepted) {
        synchronized (this) {
          helperCalled = false;
        }
      }
    }
  }

  private void help() {
    synchronized (this) {
      helperCalled = false;
      helpers++;
    }
    while (true) {
      Line line;
      Job<?> job;
      synchronized (this) {
        // An interrupt that is left over comes from an executor that is shutting down.
        boolean mayGoOn = helpers <= limits.threads() && !Thread.currentThread().isInterrupted();
        line = mayGoOn ? nextLine() : null;
        if (line == null) {
          helpers--;
          return;
        }
        job = line.waiting.remove();
        line.begin(job);
        line.helping++;
      }
      try {
        callHelper();
      } finally {
        job.run();
        synchronized (this) {
          line.helping--;
        }
      }
    }
  }

  /** The line to serve next: one that a thread waits for, and then the one with fewest helpers. */
  private @Nullable Line nextLine() {
    Line best = null;
    for (Line line : queued) {
      if (line.mayBeHelped() && (best == null || line.rank() < best.rank())) {
        best = line;
      }
    }
    return best;
  }

  /** The jobs of one scan, in the order in which it needs them. */
  final class Line {
    private final int mostHelpers;
    private final boolean isScan;

    // Guarded by the scheduler.
    private final Deque<Job<?>> waiting = new ArrayDeque<>();
    private int helping;

    private Line(int mostHelpers, boolean isScan) {
      this.mostHelpers = mostHelpers;
      this.isScan = isScan;
    }

    /** Queues new jobs. Those that are urgent, new or not, move ahead of the others. */
    void add(Collection<? extends Job<?>> fresh, Collection<? extends Job<?>> urgent) {
      synchronized (ReadScheduler.this) {
        waiting.addAll(fresh);
        urgent.forEach(job -> job.urgent = true);
        var others = waiting.stream().filter(job -> !job.urgent).toList();
        waiting.removeIf(job -> !job.urgent);
        waiting.addAll(others);
        requeue();
      }
    }

    /** Has helpers start on what is queued. */
    void start() {
      callHelper();
    }

    /** Runs a job on this thread, whatever the limits, unless it has begun or was withdrawn. */
    void runIfWaiting(Job<?> job) {
      boolean claimed;
      synchronized (ReadScheduler.this) {
        claimed = waiting.remove(job);
        if (claimed) {
          begin(job);
        }
      }
      try {
        callHelper();
      } finally {
        if (claimed) {
          job.run();
        }
      }
    }

    /** Takes a job out of the queue and fails it. Returns false if it has begun. */
    boolean withdraw(Job<?> job) {
      synchronized (ReadScheduler.this) {
        if (!waiting.remove(job)) {
          return false;
        }
        requeue();
      }
      job.cancel();
      return true;
    }

    /** Gives back the bytes of a job that has ended, and its array for reuse. */
    void release(Job<?> job, byte @Nullable [] array) {
      synchronized (ReadScheduler.this) {
        buffers.release(job.bytes, array, scans == 0 ? 0 : limits.bufferBytes());
      }
      callHelper();
    }

    /** Ends a line whose jobs have all begun or been withdrawn. */
    void close() {
      synchronized (ReadScheduler.this) {
        if (isScan && --scans == 0) {
          buffers.trim(0);
        }
      }
    }

    private void begin(Job<?> job) {
      buffers.hold(job.bytes);
      queued.remove(this);
      requeue();
    }

    private void requeue() {
      if (waiting.isEmpty()) {
        queued.remove(this);
      } else {
        queued.add(this);
      }
    }

    private boolean mayBeHelped() {
      Job<?> job = waiting.element();
      long limit = job.urgent ? limits.bufferBytes() : aheadLimit();
      return helping < mostHelpers && buffers.held() + job.bytes <= limit;
    }

    private long rank() {
      return waiting.element().urgent ? helping : (long) Integer.MAX_VALUE + helping;
    }
  }
}
