package dev.gyre;

import dev.gyre.internal.Options;

/** The target for native memory, which can be set before the library is loaded. */
final class MemoryTarget {
  /** Room for two writers that never flush early. */
  private static final long SMALLEST_DEFAULT = 192 << 20;

  // Guarded by the class.
  private static long chosen;
  private static boolean started;

  private MemoryTarget() {}

  /** The heap follows the size of the container, or else says what the user thinks fit. */
  static long fromSettings() {
    long fitting = Math.max(SMALLEST_DEFAULT, Runtime.getRuntime().maxMemory() / 8);
    return Options.PROCESS_TARGET.fromSystem().orElse(fitting);
  }

  /** Gives the library, which has just been loaded, the target that was set or else this one. */
  static synchronized void start(long otherwise) {
    started = true;
    Native.setMemoryTarget(chosen > 0 ? chosen : otherwise);
  }

  static synchronized void set(long bytes) {
    chosen = bytes;
    if (started) {
      Native.setMemoryTarget(bytes);
    }
  }
}
