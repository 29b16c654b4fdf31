package dev.gyre.spark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeoutException;
import org.apache.spark.sql.streaming.StreamingQueryException;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;

class StreamingTest extends SparkTest {
  @Test
  void aRestartedStreamCopiesEachRowOnce()
      throws IOException, StreamingQueryException, TimeoutException {
    for (int start : new int[] {0, 3}) {
      spark.range(start, start + 3, 1, 1).write().format("vortex").mode("append").save(path("in"));
      spark
          .readStream()
          .format("vortex")
          .schema("id LONG")
          .load(path("in"))
          .where("id != 1")
          .selectExpr("id", "id % 2 AS p")
          .writeStream()
          .format("vortex")
          .partitionBy("p")
          .option("checkpointLocation", path("checkpoint"))
          .trigger(Trigger.AvailableNow())
          .start(path("out"))
          .awaitTermination();
    }
    // A file that the sink's log does not list is what a lost task leaves behind.
    Path committed = filesIn(path("out/p=0")).get(0);
    Files.copy(committed, committed.resolveSibling("uncommitted.vortex"));
    assertRows(reader().load(path("out")), "(0, 0)", "(2, 0)", "(3, 1)", "(4, 0)", "(5, 1)");
  }
}
