package dev.gyre;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/** Pieces of work that helpers start on at once, and that their caller finishes. */
final class Jobs<T> implements AutoCloseable {
  /** Leaves most of the helpers for the reads that such work makes. */
  static final int MOST_HELPERS = 32;

  private final ReadScheduler.Line line;
  private final List<Job<T>> jobs = new ArrayList<>();

  Jobs(List<Callable<T>> work, int mostHelpers) {
    ReadScheduler scheduler = ReadScheduler.shared();
    Caller caller = Caller.current();
    work.forEach(piece -> jobs.add(new Job<>(caller, scheduler.hooks, 0, piece)));
    line = scheduler.openLine(mostHelpers, /* isScan= */ false);
    line.add(jobs, List.of());
    line.start();
  }

  /** Runs what no helper has begun, and returns all results. The first failure ends it. */
  List<T> finish() throws IOException {
    for (Job<T> job : jobs) {
      Checks.notInterrupted();
      line.runIfWaiting(job);
      if (job.result.isDone()) {
        job.await();
      }
    }
    List<T> results = new ArrayList<>();
    for (Job<T> job : jobs) {
      results.add(job.await());
    }
    return results;
  }

  /** Starts no more of the work. */
  @Override
  public void close() {
    jobs.forEach(line::withdraw);
    line.close();
  }
}
