package dev.gyre.iceberg.internal.io;

import dev.gyre.OpenOptions;
import dev.gyre.RangeReader;
import dev.gyre.VortexFile;
import java.io.File;
import java.io.IOException;
import java.util.Optional;
import org.apache.iceberg.Files;
import org.apache.iceberg.exceptions.NotFoundException;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.io.InputFile;

/**
 * Chooses how to read a file. One of a class that is not known here is read through its streams.
 */
public final class InputFiles {
  private static final String AZURE_FILE = "org.apache.iceberg.azure.adlsv2.ADLSInputFile";

  private InputFiles() {}

  /** Opens a file of any {@code FileIO}. */
  public static VortexFile open(InputFile file) throws IOException {
    return open(file, OpenOptions.DEFAULT);
  }

  /** Opens a file of any {@code FileIO}. The native library reads a plain local one itself. */
  public static VortexFile open(InputFile file, OpenOptions options) throws IOException {
    Optional<File> local = asLocal(file);
    if (local.isEmpty()) {
      return VortexFile.open(reader(file), options);
    } else if (!local.get().exists()) {
      throw new NotFoundException("File does not exist: %s", file.location());
    }
    return VortexFile.open(local.get().toPath(), options);
  }

  /** Makes a reader, which opens no stream until the first read. */
  public static RangeReader reader(InputFile file) {
    if (file instanceof HadoopInputFile hadoop) {
      return new HadoopReader(hadoop);
    }
    Optional<RangeReader> special =
        file.getClass().getName().equals(AZURE_FILE)
            ? azureReader(file)
            : DecryptingReader.of(file, InputFiles::reader);
    return special.orElseGet(() -> new StreamReader(file));
  }

  private static Optional<RangeReader> azureReader(InputFile file) {
    try {
      return AzureReader.of(file);
    } catch (LinkageError e) {
      return Optional.empty(); // A vendor's Iceberg may have renamed Azure's classes.
    }
  }

  private static Optional<File> asLocal(InputFile file) {
    if (file instanceof HadoopInputFile hadoop) {
      return HadoopReader.asLocal(hadoop);
    }
    return file.getClass().getEnclosingClass() == Files.class
        ? Optional.of(new File(file.location()))
        : Optional.empty();
  }
}
