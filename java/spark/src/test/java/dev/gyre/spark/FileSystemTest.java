package dev.gyre.spark;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.Gyre;
import dev.gyre.VortexFile;
import dev.gyre.spark.testing.InputSize;
import dev.gyre.testing.NoNativeLeaks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PrivilegedExceptionAction;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Reads and writes through a Hadoop file system that is not the local one. */
class FileSystemTest extends SparkTest {
  private static final String NOISE =
      "SELECT id, md5(string(id)) AS noise FROM range(0, 100000, 1, 1)";

  @BeforeEach
  void registerFileSystem() {
    ProbeFileSystem.WITHOUT_TOKEN.forEach(this::set);
    ProbeFileSystem.reset();
  }

  @AfterEach
  void everythingIsClosed() throws InterruptedException {
    NoNativeLeaks.check();
    assertThat(ProbeFileSystem.openStreams).hasValue(0);
  }

  private DataFrameReader withToken() {
    return reader().option(ProbeFileSystem.TOKEN_KEY, "token");
  }

  private void save(Dataset<Row> rows, String folder) {
    rows.write()
        .format("vortex")
        .option(ProbeFileSystem.TOKEN_KEY, "token")
        .save("probe:" + folder);
  }

  @Test
  void everyByteGoesThroughTheFileSystemWithTheReadsOptions() {
    save(sql(NOISE), path("t"));
    assertFails(() -> reader().load("probe:" + path("t")), "No token");
    for (String v1Sources : new String[] {"", "vortex"}) {
      set("spark.sql.sources.useV1SourceList", v1Sources);
      Dataset<Row> rows = withToken().option("mergeSchema", true).load("probe:" + path("t"));
      ProbeFileSystem.reset();
      String digest = "bit_xor(xxhash64(id, noise))";
      assertSameRows(rows.selectExpr(digest), sql(NOISE).selectExpr(digest));
      assertThat(ProbeFileSystem.bytesRead.get())
          .isGreaterThanOrEqualTo(filesIn(path("t")).get(0).toFile().length() * 9 / 10);
    }
  }

  /** Three stripes, of which every other column is read, so helpers have ranges to fetch. */
  private String writeWide() {
    return write(
        spark
            .range(0, 300_000, 1, 1)
            .selectExpr(
                IntStream.range(0, 6)
                    .mapToObj(i -> "xxhash64(id, " + i + ") AS c" + i)
                    .toArray(String[]::new)));
  }

  @Test
  void theInputSizeIsWhatWasRead() throws TimeoutException {
    String folder = writeWide();
    long needed = 3 * 8 * 300_000;
    for (String v1Sources : new String[] {"", "vortex"}) {
      set("spark.sql.sources.useV1SourceList", v1Sources);
      Dataset<Row> remote = withToken().load("probe:" + folder).selectExpr("max(c0 ^ c2 ^ c4)");
      remote.queryExecution().executedPlan();
      ProbeFileSystem.reset();
      assertThat(InputSize.of(remote))
          .isEqualTo(ProbeFileSystem.bytesRead.get())
          .isGreaterThan(needed);
      assertThat(InputSize.of(reader().load(folder).selectExpr("max(c0 ^ c2 ^ c4)")))
          .isBetween(needed, needed * 3 / 2);
    }
  }

  @Test
  void everyReadSeesItsTaskAndItsUser() throws Exception {
    String folder = writeWide();
    Dataset<Row> query = withToken().load("probe:" + folder).selectExpr("max(c0 ^ c2 ^ c4)");
    query.queryExecution().executedPlan();
    Set<Thread> threads = ConcurrentHashMap.newKeySet();
    Set<String> seen = ConcurrentHashMap.newKeySet();
    ProbeFileSystem.beforeTransfer =
        () -> {
          threads.add(Thread.currentThread());
          TaskContext task = TaskContext.get();
          seen.add(
              task == null
                  ? UserGroupInformation.getCurrentUser().getUserName()
                  : task.getLocalProperty("owner"));
          Thread.sleep(20);
        };
    spark.sparkContext().setLocalProperty("owner", "a task");
    query.collectAsList();
    spark.sparkContext().setLocalProperty("owner", null);
    assertThat(seen).containsExactly("a task");
    assertThat(threads).anyMatch(thread -> thread.getName().equals("gyre-read"));

    Configuration conf = probeConf();
    var path = new org.apache.hadoop.fs.Path("probe:" + filesIn(folder).get(0));
    for (String user : List.of("alice", "bob")) {
      seen.clear();
      PrivilegedExceptionAction<?> take =
          () -> {
            try (VortexFile file = VortexFile.open(HadoopRangeReader.of(path, conf))) {
              return file.take(0, 299_999);
            }
          };
      UserGroupInformation.createRemoteUser(user).doAs(take);
      assertThat(seen).containsExactly(user);
    }
  }

  private static Configuration probeConf() {
    Configuration conf = new Configuration();
    ProbeFileSystem.WITHOUT_TOKEN.forEach(conf::set);
    conf.set(ProbeFileSystem.TOKEN_KEY, "token");
    return conf;
  }

  @Test
  void smallFilesTakeOneRequestEachAndPlanningOpensOnlyAFew() throws IOException {
    readSmallFiles(0);
  }

  @Test
  @Tag("soak")
  void smallFilesTakeNoMoreRequestsBehindLatency() throws IOException {
    readSmallFiles(20);
  }

  private void readSmallFiles(long latencyMillis) throws IOException {
    ProbeFileSystem.Hook latency = () -> Thread.sleep(latencyMillis);
    ProbeFileSystem.beforeTransfer = latency;
    int files = 2_000;
    Path first = filesIn(write(spark.range(3).toDF())).get(0);
    for (int i = 1; i < files; i++) {
      Files.copy(first, first.resolveSibling(i + ".vortex"));
    }
    set("spark.sql.files.openCostInBytes", "256k");
    Dataset<Row> rows = withToken().load("probe:" + first.getParent());
    rows.where("id > 0").queryExecution().executedPlan();
    assertThat(ProbeFileSystem.reads.get()).as("the one footer with the schema").isEqualTo(1);
    set("spark.sql.cbo.enabled", true);
    assertThat(rows.queryExecution().optimizedPlan().stats().rowCount().get().longValue())
        .isEqualTo(3L * files);
    assertThat(rows.rdd().getNumPartitions()).isLessThan(10);
    assertThat(ProbeFileSystem.reads.get()).isLessThanOrEqualTo(5);
    assertThat(ProbeFileSystem.opens.get() + ProbeFileSystem.lookUps.get()).isLessThanOrEqualTo(10);

    ProbeFileSystem.reset();
    ProbeFileSystem.beforeTransfer = latency;
    assertRows(rows.selectExpr("sum(id)"), "(" + 3 * files + ")");
    assertThat(ProbeFileSystem.opens).hasValue(files);
    assertThat(ProbeFileSystem.lookUps).hasValue(0);
    assertThat(ProbeFileSystem.reads).hasValue(files);
  }

  @Test
  void countingReadsOnlyTheFooterAndOneColumnOnlyItself() {
    set("spark.sql.files.minPartitionNum", 1);
    String folder = write(sql(NOISE).selectExpr("id", "concat(noise, sha2(noise, 512)) AS blob"));
    long size = filesIn(folder).get(0).toFile().length();
    Dataset<Row> rows = withToken().load("probe:" + folder);
    ProbeFileSystem.reset();
    assertThat(rows.count()).isEqualTo(100_000);
    assertThat(ProbeFileSystem.reads).hasValue(1);
    assertRows(rows.selectExpr("sum(id)"), "(4999950000)");
    assertThat(ProbeFileSystem.bytesRead.get()).isLessThan(size / 10);
  }

  @Test
  void manyOpenFilesKeepWithinTheBudgetOfTheProcess() {
    writePartitionsAtOnce(200);
  }

  @Test
  @Tag("soak")
  void hundredsOfOpenFilesKeepWithinTheBudgetOfTheProcess() {
    writePartitionsAtOnce(500);
  }

  private void writePartitionsAtOnce(int count) {
    set("spark.sql.maxConcurrentOutputFileWriters", count + 1);
    set("spark.sql.optimizer.plannedWrite.enabled", false);
    Dataset<Row> rows =
        spark
            .range(0, 400L * count, 1, 1)
            .selectExpr(
                IntStream.rangeClosed(0, 100)
                    .mapToObj(i -> i == 0 ? "id % " + count + " AS p" : "id * " + i + " AS c" + i)
                    .toArray(String[]::new));
    long budget = Gyre.memoryBudget();
    Gyre.setMemoryBudget((96L << 20) * count / 500); // The values alone take 1.6 times that.
    try {
      rows.write()
          .format("vortex")
          .option(ProbeFileSystem.TOKEN_KEY, "token")
          .partitionBy("p")
          .save("probe:" + path("t"));
    } finally {
      Gyre.setMemoryBudget(budget);
    }
    assertThat(filesIn(path("t"))).hasSize(count);
    set("spark.sql.sources.parallelPartitionDiscovery.threshold", 1000);
    String digest = "bit_xor(xxhash64(bigint(p), c1, c100))";
    assertSameRows(reader().load(path("t")).selectExpr(digest), rows.selectExpr(digest));
  }

  @Test
  void anIoErrorReachesTheCaller() {
    Dataset<Row> rows = withToken().load("probe:" + write(sql(NOISE)));
    ProbeFileSystem.reset();
    ProbeFileSystem.beforeTransfer =
        () -> {
          if (ProbeFileSystem.reads.get() > 0) {
            throw new IOException("The disk is on fire");
          }
        };
    assertFails(rows::collectAsList, "java.io.IOException: The disk is on fire");
    assertFails(() -> save(sql(NOISE), path("t")), "java.io.IOException: The disk is on fire");
    assertThat(filesIn(path("t"))).isEmpty();
  }

  @Test
  void anInterruptedReadIsNotTakenForACorruptFile() {
    String folder = "probe:" + write(sql(NOISE));
    ProbeFileSystem.beforeTransfer =
        () -> {
          throw new InterruptedException();
        };
    DataFrameReader lenient = withToken().option("ignoreCorruptFiles", true);
    assertFails(() -> lenient.load(folder), "InterruptedIOException");
    assertFails(lenient.schema("id LONG").load(folder)::collectAsList, "InterruptedIOException");
  }

  @Test
  void aBlockedReadEndsWhenItsTaskIsInterrupted() throws InterruptedException {
    set("spark.sql.files.minPartitionNum", 1);
    Dataset<Row> rows = withToken().load("probe:" + write(sql(NOISE)));
    rows.queryExecution().executedPlan();
    ProbeFileSystem.reset();
    cancelOnceBlocked(1, rows::collectAsList);
  }

  @Test
  void aBlockedWriteEndsWhenItsTaskIsInterruptedAndLeavesNoFile() throws InterruptedException {
    cancelOnceBlocked(0, () -> save(sql(NOISE), path("t")));
    assertThat(filesIn(directory.toString())).isEmpty();
  }

  private void cancelOnceBlocked(int freeReads, Runnable job) throws InterruptedException {
    CountDownLatch blocked = new CountDownLatch(1);
    CountDownLatch interrupted = new CountDownLatch(1);
    ProbeFileSystem.beforeTransfer =
        () -> {
          if (ProbeFileSystem.reads.get() >= freeReads && interrupted.getCount() > 0) {
            blocked.countDown();
            try {
              new CountDownLatch(1).await();
            } finally {
              interrupted.countDown();
            }
          }
        };
    Future<?> running =
        CompletableFuture.runAsync(
            () -> {
              spark.sparkContext().setJobGroup("blocked", "", true);
              job.run();
            });
    assertThat(blocked.await(60, SECONDS)).isTrue();
    spark.sparkContext().cancelJobGroup("blocked");
    assertFails(() -> running.get(60, SECONDS), "cancelled");
    assertThat(interrupted.await(60, SECONDS)).isTrue();
    NoNativeLeaks.check();
  }

  @Test
  void theRangeReaderServesThreadsAtTheSameTime()
      throws IOException, InterruptedException, ExecutionException {
    Configuration conf = probeConf();
    var path = new org.apache.hadoop.fs.Path("probe:" + filesIn(write(sql(NOISE))).get(0));
    var threads = Executors.newCachedThreadPool();
    try (HadoopRangeReader reader = HadoopRangeReader.of(path, conf)) {
      CountDownLatch allReading = new CountDownLatch(3);
      ProbeFileSystem.beforeTransfer =
          () -> {
            allReading.countDown();
            assertThat(allReading.await(30, SECONDS)).isTrue();
          };
      Callable<byte[]> readMagic =
          () -> {
            byte[] magic = new byte[4];
            reader.readFully(0, magic, 0, magic.length);
            return magic;
          };
      for (Future<byte[]> magic : threads.invokeAll(Collections.nCopies(3, readMagic))) {
        assertThat(magic.get()).containsExactly('V', 'T', 'X', 'F');
      }
    } finally {
      threads.shutdown();
    }
    try (VortexFile file = VortexFile.open(HadoopRangeReader.of(path, conf))) {
      assertThat(file.take(77_777).row(0).get(0)).isEqualTo(77_777L);
    }
  }
}
