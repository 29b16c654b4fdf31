package dev.gyre.iceberg.flink;

import dev.gyre.VortexWriter;
import java.util.Collections;
import java.util.Optional;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Frees the writers that a Flink task leaves open. When one file fails to close, as it may in a
 * cancelled task, Iceberg never closes the others. Flink tells a format nothing of a task's end,
 * but each task has a thread of its own, which ends with it.
 */
final class TaskWriters {
  private static final String TASK = "org.apache.flink.runtime.taskmanager.Task";

  /** Empty on any other thread, whose writers may be meant to outlive it. */
  private static final ThreadLocal<Optional<TaskWriters>> OF_THREAD =
      ThreadLocal.withInitial(() -> isTaskThread() ? Optional.of(watch()) : Optional.empty());

  /** Weak, because a task may finish millions of files. */
  private final Set<VortexWriter> writers = Collections.newSetFromMap(new WeakHashMap<>());

  private TaskWriters() {}

  static void abortWhenTaskEnds(VortexWriter writer) {
    OF_THREAD.get().ifPresent(task -> task.writers.add(writer));
  }

  private static boolean isTaskThread() {
    return StackWalker.getInstance()
        .walk(frames -> frames.anyMatch(frame -> frame.getClassName().equals(TASK)));
  }

  private static TaskWriters watch() {
    TaskWriters task = new TaskWriters();
    Thread thread = Thread.currentThread();
    Thread watcher = new Thread(() -> task.abortAfter(thread), "Gyre for " + thread.getName());
    watcher.setDaemon(true);
    watcher.start();
    return task;
  }

  private void abortAfter(Thread task) {
    try {
      task.join();
      writers.forEach(VortexWriter::abort);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt(); // The writers are then freed as garbage.
    }
  }
}
