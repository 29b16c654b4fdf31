package dev.gyre;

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
}
