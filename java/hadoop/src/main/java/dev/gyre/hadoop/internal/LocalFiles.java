package dev.gyre.hadoop.internal;

import java.io.File;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Finds the files that the native library can read itself, which saves two copies and a CRC. */
public final class LocalFiles {
  /** Hadoop's own local file systems and Hive's. A subclass may do more, so it sees every read. */
  private static final Set<String> PLAIN =
      Set.of(
          "org.apache.hadoop.fs.LocalFileSystem",
          "org.apache.hadoop.fs.RawLocalFileSystem",
          "org.apache.hadoop.hive.ql.io.ProxyLocalFileSystem");

  private LocalFiles() {}

  /** The local file behind a path, if its file system does nothing but read that. */
  public static Optional<File> find(FileSystem fileSystem, Path path) {
    return PLAIN.contains(fileSystem.getClass().getName())
        ? Optional.of(new File(fileSystem.makeQualified(path).toUri().getPath()))
        : Optional.empty();
  }
}
