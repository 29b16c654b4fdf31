package dev.gyre;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A file that is being opened in the background, which hides the round trips for its footer behind
 * the reading of another.
 */
public final class PendingFile implements AutoCloseable {
  /** Opens a file. It runs as a read does: on any thread, with its caller's identity. */
  public interface Opener {
    /** Returns the open file. */
    VortexFile open() throws IOException;
  }

  private final ReadScheduler scheduler = ReadScheduler.shared();
  private final ReadScheduler.Line line;
  private final Job<VortexFile> job;
  private final AtomicBoolean spent = new AtomicBoolean();

  private PendingFile(Opener opener) {
    job = new Job<>(Caller.current(), scheduler.hooks, 0, opener::open);
    line = scheduler.openLine(1, /* isScan= */ false);
  }

  /** Starts to open a file. A failure waits for {@link #take()}. */
  public static PendingFile open(Opener opener) {
    PendingFile pending = new PendingFile(opener);
    pending.line.add(List.of(pending.job), List.of());
    pending.line.start();
    return pending;
  }

  /** Waits for the file and hands it over, once. Throws what the opener threw. */
  public VortexFile take() throws IOException {
    if (spent.getAndSet(true)) {
      throw new ClosedException("The pending file was taken or closed");
    }
    try {
      line.runIfWaiting(job);
      VortexFile file = job.await();
      if (file.openedOn != Thread.currentThread().getId()) {
        scheduler.hooks.recordBytes(file.openingBytes);
      }
      return file;
    } catch (IOException | RuntimeException | Error e) {
      discard();
      throw e;
    } finally {
      line.close();
    }
  }

  /** Gives up the file, unless it was taken. It does not wait. */
  @Override
  public void close() {
    if (!spent.getAndSet(true)) {
      discard();
      line.close();
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void discard() {
    line.withdraw(job);
    job.result.thenAccept(VortexFile::close);
  }
}
