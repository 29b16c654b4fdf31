package dev.gyre;

import static java.util.Objects.requireNonNull;

import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** What all files, scans and writers of this class loader share. */
public final class Gyre {
  private Gyre() {}

  /**
   * Loads the native library if need be, and returns which one, such as {@code linux-x86-64-v3}.
   */
  public static String nativeLibrary() {
    return NativeLoader.load();
  }

  /** Returns the number of open files, scans and writers. */
  public static long liveHandles() {
    return NativeLoader.isLoaded() ? Native.liveHandles() : 0;
  }

  /** Returns the native memory that they have reserved, in bytes. */
  public static long nativeBytes() {
    return NativeLoader.isLoaded() ? Native.nativeBytes() : 0;
  }

  /** Returns the bound on {@link #nativeBytes()}. */
  public static long memoryBudget() {
    NativeLoader.load();
    return Native.memoryBudget();
  }

  /**
   * Bounds {@link #nativeBytes()}. Work that would go over gets a {@link MemoryBudgetException}.
   */
  public static void setMemoryBudget(long bytes) {
    NativeLoader.load();
    Native.setMemoryBudget(Checks.positive(bytes, "The memory budget"));
  }

  /** Returns what {@link #nativeBytes()} is kept within: the target, or less under a budget. */
  public static long memoryTarget() {
    NativeLoader.load();
    return Native.memoryTarget();
  }

  /**
   * Sets what {@link #nativeBytes()} is kept within. Writers flush early and scans read less at a
   * time, but unlike the budget it fails nothing: work that cannot do with less goes over it. The
   * default is an eighth of the heap's size, and at least 192 MiB.
   */
  public static void setMemoryTarget(long bytes) {
    MemoryTarget.set(Checks.positive(bytes, "The memory target"));
  }

  /** Returns the bounds on the reads of all scans. */
  public static ReadLimits readLimits() {
    return ReadScheduler.shared().limits();
  }

  /**
   * Changes the bounds on the reads of all scans. The size of requests follows at the next open.
   */
  public static void setReadLimits(ReadLimits limits) {
    ReadScheduler.shared().setLimits(requireNonNull(limits, "limits"));
  }

  /** Returns the heap that the buffers of reads take now, in bytes. */
  public static long readBufferBytes() {
    return ReadScheduler.shared().bufferBytes();
  }

  /**
   * Runs background reads on this executor, within the same limits, or with null on Gyre's own
   * threads. It may be full, refuse tasks or run the scans too: a scan then reads for itself.
   */
  public static void setReadExecutor(@Nullable Executor executor) {
    ReadScheduler.shared().setExecutor(executor);
  }

  /** Replaces the hooks that follow all reads. Gyre's Spark module sets its own. */
  public static void setReadHooks(ReadHooks hooks) {
    ReadScheduler.shared().hooks = requireNonNull(hooks, "hooks");
  }
}
