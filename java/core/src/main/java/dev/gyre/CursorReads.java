package dev.gyre;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;

/** Runs the scans of single files that a scan of a dataset asks for. */
final class CursorReads implements AutoCloseable {
  private record Started(Handle reads, Jobs<ScanCounters> tasks) {
    void close() {
      tasks.close();
      reads.close();
    }
  }

  private final OpenFiles files;

  // Guarded by this.
  private final Deque<Started> started = new ArrayDeque<>();
  private boolean closed;

  private volatile ScanCounters counters = new ScanCounters(0, 0, 0, 0, 0);

  CursorReads(OpenFiles files) {
    this.files = files;
  }

  /** Starts on the reads that the cursor has just planned. */
  synchronized void start(Handle cursor) {
    checkOpen();
    Handle reads = new Handle(cursor.call(Native::startedReads));
    List<Callable<ScanCounters>> tasks = new ArrayList<>();
    for (long file : reads.call(Native::filesOfTasks)) {
      int task = tasks.size();
      tasks.add(() -> run(reads, task, (int) file));
    }
    started.add(new Started(reads, new Jobs<>(tasks, files.helpers())));
  }

  private ScanCounters run(Handle reads, int task, int file) throws IOException {
    try (Scan scan = files.begin(reads, task, file)) {
      scan.next();
      return scan.counters();
    }
  }

  /** Finishes the earliest reads that were started. */
  void finish() throws IOException {
    Started earliest;
    synchronized (this) {
      checkOpen();
      earliest = started.element();
    }
    earliest.tasks.finish().forEach(this::count);
    synchronized (this) {
      checkOpen();
      started.remove().close();
    }
  }

  private void count(ScanCounters task) {
    ScanCounters sum = counters;
    counters =
        new ScanCounters(
            sum.requests() + task.requests(),
            sum.bytesRead() + task.bytesRead(),
            sum.zonesPruned() + task.zonesPruned(),
            sum.rowsDecoded() + task.rowsDecoded(),
            Math.max(sum.peakNativeBytes(), task.peakNativeBytes()));
  }

  /** Those of the tasks whose rows have been needed so far, with the peak of the largest. */
  ScanCounters counters() {
    return counters;
  }

  private void checkOpen() {
    if (closed) {
      throw new ClosedException("The scan is closed");
    }
  }

  @Override
  public synchronized void close() {
    closed = true;
    started.forEach(Started::close);
    started.clear();
  }
}
