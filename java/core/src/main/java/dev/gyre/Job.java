package dev.gyre;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** Some I/O that runs once, on its caller's thread or a helper's, and always as its caller. */
final class Job<T> {
  /** The heap that it needs, from its start until its result is let go. */
  final long bytes;

  final CompletableFuture<T> result = new CompletableFuture<>();

  /** Whether a thread waits for it. Guarded by the scheduler. */
  boolean urgent;

  /** Whether its result has been used. Only its caller looks. */
  boolean used;

  private final Caller caller;
  private final Runnable wrapped;
  private @Nullable T value;
  private @Nullable Throwable failure;
  private @Nullable Thread runner;
  private boolean runnerInterrupted;

  Job(Caller caller, ReadHooks hooks, long bytes, Callable<T> work) {
    this.caller = caller;
    this.bytes = bytes;
    this.wrapped =
        hooks.wrap(
            () -> {
              try {
                value = work.call();
              } catch (Throwable e) {
                failure = e;
              }
            });
  }

  void run() {
    synchronized (this) {
      runner = Thread.currentThread();
    }
    try {
      caller.run(wrapped);
    } catch (Throwable e) {
      failure = e;
    }
    synchronized (this) {
      runner = null;
      if (runnerInterrupted) {
        Thread.interrupted(); // The helper goes on to other callers' jobs.
      }
    }
    if (value != null) {
      result.complete(value);
    } else {
      result.completeExceptionally(
          failure != null ? failure : new IllegalStateException("A read hook did not run a read"));
    }
  }

  /** Ends a job that will never run. */
  void cancel() {
    failure = new ClosedException("The scan is closed");
    result.completeExceptionally(failure);
  }

  /** Waits for a job that has begun. Throws what it threw, and passes an interrupt on to it. */
  T await() throws IOException {
    try {
      return result.get();
    } catch (InterruptedException e) {
      interruptRunner();
      Thread.currentThread().interrupt();
      throw (IOException) new InterruptedIOException("Interrupted while reading").initCause(e);
    } catch (ExecutionException e) {
      if (failure instanceof IOException cause) {
        throw cause;
      } else if (failure instanceof RuntimeException cause) {
        throw cause;
      } else if (failure instanceof Error cause) {
        throw cause;
      }
      throw new IOException(e.getCause());
    }
  }

  private synchronized void interruptRunner() {
    if (runner != null) {
      runnerInterrupted = true;
      runner.interrupt();
    }
  }
}
