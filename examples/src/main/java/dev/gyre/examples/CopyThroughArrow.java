package dev.gyre.examples;

import dev.gyre.VortexFile;
import dev.gyre.VortexWriter;
import dev.gyre.arrow.VortexArrow;
import java.io.IOException;
import java.nio.file.Path;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;

/** Reads the file in the first argument as Arrow batches, and writes them to the second. */
public final class CopyThroughArrow {
  private CopyThroughArrow() {}

  public static void main(String[] args) throws IOException {
    Path from = Path.of(args[0]);
    Path to = Path.of(args[1]);
    try (BufferAllocator allocator = new RootAllocator();
        VortexFile file = VortexFile.open(from);
        ArrowReader batches = VortexArrow.reader(file.scan(), allocator);
        VortexWriter writer = VortexWriter.create(to, VortexArrow.schema(batches, allocator))) {
      System.out.println(VortexArrow.write(batches, writer, allocator).rowCount() + " rows");
    }
  }
}
