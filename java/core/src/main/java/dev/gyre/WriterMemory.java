package dev.gyre;

import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the open writers within the target for native memory, by flushing the fullest first.
 *
 * <p>That may be an idle one, as when a task has moved on to another partition. A thread flushes
 * only the writers that it was the last to use, so no stream is touched by a stranger.
 */
final class WriterMemory {
  private record Holding(long thread, long bytes) {}

  /** The writers that are worth a flush. Weak, so that one that was forgotten is still freed. */
  private static final Map<WriterOutput, Holding> HOLDINGS = new WeakHashMap<>();

  private WriterMemory() {}

  /** Notes what a flush of this thread's writer would free. */
  static synchronized void note(WriterOutput writer, long bytes) {
    if (bytes == 0) {
      HOLDINGS.remove(writer);
    } else {
      HOLDINGS.put(writer, new Holding(Thread.currentThread().getId(), bytes));
    }
  }

  /** Flushes this thread's writers until the target is met, or they hold less than their share. */
  static void makeRoom() {
    while (Native.memoryExcess() > 0) {
      WriterOutput fullest = fullestOverShare();
      if (fullest == null || !fullest.tryFlush()) {
        return;
      }
    }
  }

  /** Writers always get half of the target, or scans could force them into tiny chunks. */
  private static synchronized @Nullable WriterOutput fullestOverShare() {
    long current = Thread.currentThread().getId();
    Set<Long> threads = new HashSet<>(Set.of(current));
    WriterOutput fullest = null;
    long most = 0;
    long total = 0;
    for (Map.Entry<WriterOutput, Holding> entry : HOLDINGS.entrySet()) {
      Holding holding = entry.getValue();
      if (holding.thread != current) {
        threads.add(holding.thread);
        continue;
      }
      total += holding.bytes;
      if (holding.bytes > most) {
        most = holding.bytes;
        fullest = entry.getKey();
      }
    }
    return total > Native.memoryTarget() / 2 / threads.size() ? fullest : null;
  }
}
