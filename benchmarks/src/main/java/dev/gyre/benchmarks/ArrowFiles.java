package dev.gyre.benchmarks;

import dev.gyre.DType;
import dev.gyre.VortexWriter;
import dev.gyre.WriteOptions;
import dev.gyre.WriteOptions.LayoutPreset;
import dev.gyre.arrow.VortexArrow;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.ipc.ArrowFileReader;
import org.apache.arrow.vector.ipc.ArrowReader;

/** Writes the rows that Python has made. */
final class ArrowFiles {
  private ArrowFiles() {}

  static long convert(Path source, Path target, LayoutPreset layout) throws IOException {
    WriteOptions options = WriteOptions.builder().layout(layout).build();
    try (BufferAllocator allocator = new RootAllocator();
        ArrowReader rows = new ArrowFileReader(FileChannel.open(source), allocator)) {
      DType schema = VortexArrow.schema(rows, allocator);
      try (VortexWriter writer = VortexWriter.create(target, schema, options)) {
        return VortexArrow.write(rows, writer, allocator).rowCount();
      }
    }
  }
}
