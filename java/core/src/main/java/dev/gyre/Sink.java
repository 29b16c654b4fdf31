package dev.gyre;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Where a writer's bytes go: the caller's stream, or a hidden file that is renamed at the end. */
final class Sink {
  private record Staged(FileOutputStream stream, Path temporary, Path target) {}

  final OutputStream stream;
  private final @Nullable Staged staged;

  Sink(OutputStream stream) {
    this.stream = stream;
    this.staged = null;
  }

  Sink(Path target) throws IOException {
    Path temporary = target.resolveSibling(".gyre-" + UUID.randomUUID() + ".tmp");
    this.staged = new Staged(new FileOutputStream(temporary.toFile()), temporary, target);
    this.stream = staged.stream();
  }

  void commit() throws IOException {
    stream.flush();
    if (staged != null) {
      staged.stream().getFD().sync();
      stream.close();
      Files.move(staged.temporary(), staged.target(), StandardCopyOption.ATOMIC_MOVE);
    }
  }

  /** Removes what was not committed. */
  void discard() {
    if (staged != null) {
      try (OutputStream closing = stream) {
        Files.deleteIfExists(staged.temporary());
      } catch (IOException e) {
        // The caller needs the failure that led here; what is left is hidden and has no footer.
        System.getLogger("dev.gyre")
            .log(System.Logger.Level.WARNING, "Cannot remove " + staged.temporary(), e);
      }
    }
  }
}
