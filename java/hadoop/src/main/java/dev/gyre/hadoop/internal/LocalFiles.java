package dev.gyre.hadoop.internal;

import dev.gyre.OpenOptions;
import dev.gyre.VortexFile;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.fs.ChecksumFileSystem;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** Opens the files that the native library can read itself, which saves two copies and a CRC. */
public final class LocalFiles {
  /** Hadoop's own local file systems and Hive's. A subclass may do more, so it sees every read. */
  private static final Set<String> PLAIN =
      Set.of(
          "org.apache.hadoop.fs.LocalFileSystem",
          "org.apache.hadoop.fs.RawLocalFileSystem",
          "org.apache.hadoop.hive.ql.io.ProxyLocalFileSystem");

  private LocalFiles() {}

  /**
   * Opens a file natively, if its file system does nothing but read a local one. A file with no
   * checksums of its own is left to Hadoop if that has some for it.
   *
   * @throws FileNotFoundException by which engines tell a missing file from a broken one
   */
  public static Optional<VortexFile> open(FileSystem fileSystem, Path path, OpenOptions options)
      throws IOException {
    if (!PLAIN.contains(fileSystem.getClass().getName())) {
      return Optional.empty();
    }
    File local = asLocal(fileSystem, path);
    if (!local.exists()) {
      throw new FileNotFoundException("File " + path + " does not exist");
    }
    VortexFile file = VortexFile.open(local.toPath(), options);
    if (!file.hasChecksums()
        && fileSystem instanceof ChecksumFileSystem checking
        && asLocal(fileSystem, checking.getChecksumFile(path)).exists()) {
      file.close();
      return Optional.empty();
    }
    return Optional.of(file);
  }

  private static File asLocal(FileSystem fileSystem, Path path) {
    return new File(fileSystem.makeQualified(path).toUri().getPath());
  }
}
