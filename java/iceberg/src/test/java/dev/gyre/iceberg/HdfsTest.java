package dev.gyre.iceberg;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.DType;
import dev.gyre.Scan;
import dev.gyre.ScanOptions;
import dev.gyre.VortexFile;
import dev.gyre.VortexWriter;
import dev.gyre.iceberg.internal.io.InputFiles;
import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collections;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.iceberg.hadoop.HadoopInputFile;
import org.apache.iceberg.io.InputFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Scans from a real name node and data node, of a file of many blocks. */
@Timeout(300)
class HdfsTest {
  private static final int ROWS = 200_000;
  private static final int SCANS = 16;

  @Test
  void sixteenScansReadLittleMoreThanTheirColumn(@TempDir File folder) throws Exception {
    Configuration conf = new Configuration();
    conf.setLong("dfs.blocksize", 1 << 20);
    ExecutorService tasks = Executors.newCachedThreadPool();
    try (MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, folder).build()) {
      FileSystem hdfs = cluster.getFileSystem();
      Path path = hdfs.makeQualified(new Path("/numbers.vortex"));
      long expected;
      try (OutputStream out = hdfs.create(path)) {
        expected = write(out);
      }
      long before = bytesRead();
      Callable<Long> scan = () -> sum(HadoopInputFile.fromPath(path, hdfs));
      for (Future<Long> sum : tasks.invokeAll(Collections.nCopies(SCANS, scan))) {
        assertThat(sum.get()).isEqualTo(expected);
      }
      long needed = 8L * ROWS * SCANS;
      assertThat(bytesRead() - before).isBetween(needed, needed * 6 / 5);
    } finally {
      tasks.shutdownNow();
    }
  }

  private static long bytesRead() {
    return FileSystem.getGlobalStorageStatistics().get("hdfs").getLong("bytesRead");
  }

  /** Writes random numbers, which do not compress, and returns the sum of column b. */
  private static long write(OutputStream out) throws IOException {
    DType number = DType.i64();
    DType schema =
        DType.struct(DType.field("a", number), DType.field("b", number), DType.field("c", number));
    Random random = new Random(1);
    long sum = 0;
    try (VortexWriter writer = VortexWriter.create(out, schema)) {
      for (int row = 0; row < ROWS; row++) {
        long b = random.nextLong();
        writer.writeRow(random.nextLong(), b, random.nextLong());
        sum += b;
      }
      writer.finish();
    }
    return sum;
  }

  private static long sum(InputFile input) throws IOException {
    long sum = 0;
    try (VortexFile file = InputFiles.open(input);
        Scan scan = file.scan(ScanOptions.builder().columns("b").build())) {
      while (scan.next()) {
        for (int row = 0; row < scan.batch().rowCount(); row++) {
          sum += scan.batch().column(0).getLong(row);
        }
      }
    }
    return sum;
  }
}
