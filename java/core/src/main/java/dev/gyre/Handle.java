package dev.gyre;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;

/**
 * Owns one native object. The native table checks every use, so a race with {@link #close()} is a
 * {@link ClosedException}. Callers keep the handle reachable until their native call has returned,
 * which {@link #call} does for them.
 */
final class Handle implements AutoCloseable {
  /** Only the backstop, for objects that nobody closed. */
  private static final Cleaner CLEANER = Cleaner.create();

  interface Call<T, E extends Exception> {
    T apply(long handle) throws E;
  }

  interface Action<E extends Exception> {
    void apply(long handle) throws E;
  }

  private final long value;
  private final Cleaner.Cleanable cleanable;

  Handle(long value) {
    this(value, () -> {});
  }

  /** The action runs once, after the native object is freed, and must not refer to the owner. */
  Handle(long value, Runnable afterClose) {
    this.value = value;
    this.cleanable =
        CLEANER.register(
            this,
            () -> {
              Native.close(value);
              afterClose.run();
            });
  }

  <T, E extends Exception> T call(Call<T, E> call) throws E {
    try {
      return call.apply(value);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  <E extends Exception> void run(Action<E> action) throws E {
    try {
      action.apply(value);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  @Override
  public void close() {
    cleanable.clean();
  }
}
