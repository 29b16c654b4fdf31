package dev.gyre;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.channels.ClosedChannelException;
import java.nio.file.FileSystemException;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * Repeats a read that fails in passing. The clients of object stores repeat a request that gets no
 * answer, but most give up on an answer that breaks off.
 */
final class Retries {
  private static final int ATTEMPTS = 4;
  private static final long FIRST_PAUSE_MILLIS = 50;
  private static final int PAUSE_GROWTH = 4;

  /** Causes can form a circle. */
  private static final int MOST_CAUSES = 16;

  interface Read {
    void run() throws IOException;
  }

  private Retries() {}

  /** Throws what the last attempt threw. */
  static void run(Read read, BooleanSupplier stillWanted) throws IOException {
    long pause = FIRST_PAUSE_MILLIS;
    for (int attempt = 1; ; attempt++, pause *= PAUSE_GROWTH) {
      try {
        read.run();
        return;
      } catch (IOException | RuntimeException e) {
        if (attempt == ATTEMPTS || !mayPass(e)) {
          throw e;
        }
        // At random, so that reads that failed together do not come back together.
        sleep(ThreadLocalRandom.current().nextLong(pause / 2, pause), e);
        if (!stillWanted.getAsBoolean()) {
          throw e;
        }
      }
    }
  }

  /** Clients have their own classes for a broken connection, so the lasting kinds are listed. */
  private static boolean mayPass(Exception failure) {
    var causes =
        Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
            .limit(MOST_CAUSES)
            .toList();
    return causes.stream().anyMatch(IOException.class::isInstance)
        && causes.stream().noneMatch(Retries::isLasting);
  }

  private static boolean isLasting(Throwable failure) {
    return failure instanceof FileNotFoundException
        || failure instanceof FileSystemException // Also a denial of access.
        || failure instanceof ClosedChannelException
        || failure instanceof InterruptedException
        || failure.getClass() == InterruptedIOException.class; // Its subclasses are time-outs.
  }

  /** Ends at once on a thread that is interrupted already. */
  private static void sleep(long millis, Exception failure) throws InterruptedIOException {
    try {
      Thread.sleep(millis);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      InterruptedIOException interrupted = new InterruptedIOException("Interrupted while reading");
      interrupted.addSuppressed(failure);
      throw interrupted;
    }
  }
}
