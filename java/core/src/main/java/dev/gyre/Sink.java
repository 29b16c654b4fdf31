package dev.gyre;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;

/** Where a writer's bytes go. Another thread may discard it at any time. */
interface Sink {
  void write(byte[] bytes, int count) throws IOException;

  void commit() throws IOException;

  /** Removes what was not committed. */
  void discard();

  /** The caller's stream, which stays the caller's to close. */
  record Borrowed(OutputStream stream) implements Sink {
    @Override
    public void write(byte[] bytes, int count) throws IOException {
      stream.write(bytes, 0, count);
    }

    @Override
    public void commit() throws IOException {
      stream.flush();
    }

    @Override
    public void discard() {}
  }

  /**
   * A hidden file that is renamed at the end. It is never closed under a write, whose descriptor
   * could by then be that of another file.
   */
  final class Staged implements Sink {
    private final Path target;
    private final Path temporary;
    private final FileOutputStream stream;
    private boolean discarded;

    Staged(Path target) throws IOException {
      this.target = target;
      temporary = target.resolveSibling(".gyre-" + UUID.randomUUID() + ".tmp");
      stream = new FileOutputStream(temporary.toFile());
    }

    @Override
    public synchronized void write(byte[] bytes, int count) throws IOException {
      checkOpen();
      stream.write(bytes, 0, count);
    }

    @Override
    public synchronized void commit() throws IOException {
      checkOpen();
      stream.getFD().sync();
      stream.close();
      Files.move(temporary, target, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public synchronized void discard() {
      discarded = true;
      try (stream) {
        Files.deleteIfExists(temporary);
      } catch (IOException e) {
        // The caller needs the failure that led here; what is left is hidden and has no footer.
        System.getLogger("dev.gyre")
            .log(System.Logger.Level.WARNING, "Cannot remove " + temporary, e);
      }
    }

    private void checkOpen() {
      if (discarded) {
        throw new ClosedException("The writer is closed");
      }
    }
  }
}
