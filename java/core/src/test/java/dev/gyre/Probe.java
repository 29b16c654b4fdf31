package dev.gyre;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A program that {@link LoadingTest} runs with nothing but Gyre's jar beside it. */
public final class Probe {
  private Probe() {}

  /** Writes a file unless it exists, reads it, closes nothing, and prints what it saw. */
  public static void main(String[] args) throws IOException {
    System.out.println(run(Path.of(args[0])));
  }

  public static String run(Path path) throws IOException {
    if (!Files.exists(path)) {
      write(path);
    }
    try {
      VortexFile.open(new byte[1]);
      return "no exception";
    } catch (CorruptFileException expected) {
      OpenOptions smallRequests = OpenOptions.builder().coalesce(0, 1024).build();
      VortexFile file =
          VortexFile.open(new BytesReader(Files.readAllBytes(path), 4), smallRequests);
      long rows = 0;
      for (Scan scan = file.scan(); scan.next(); ) {
        rows += scan.batch().rowCount();
      }
      return rows + " rows on " + Gyre.nativeLibrary();
    }
  }

  /** Has more arrays than JNI has room for local references. */
  private static void write(Path path) throws IOException {
    DType.Field[] fields = new DType.Field[100];
    for (int i = 0; i < fields.length; i++) {
      fields[i] = DType.field("c" + i, DType.list(DType.utf8()).asNullable());
    }
    VortexWriter writer = VortexWriter.create(path, DType.struct(fields));
    for (int row = 0; row < 200; row++) {
      for (int i = 0; i < fields.length; i++) {
        writer
            .column(i)
            .appendObject(
                row == i ? null : List.of(Long.toHexString(0x9e3779b97f4a7c15L * row * i)));
      }
      writer.endRow();
    }
    writer.finish();
  }
}
