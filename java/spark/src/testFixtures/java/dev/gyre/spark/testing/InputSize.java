package dev.gyre.spark.testing;

import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.spark.SparkContext;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.sql.Dataset;

/** The input size that Spark's UI shows for a query. */
public final class InputSize {
  private InputSize() {}

  /** Runs the query, and returns the sum over its tasks. */
  public static long of(Dataset<?> query) throws TimeoutException {
    SparkContext spark = query.sparkSession().sparkContext();
    AtomicLong bytes = new AtomicLong();
    SparkListener listener =
        new SparkListener() {
          @Override
          public void onTaskEnd(SparkListenerTaskEnd end) {
            bytes.addAndGet(end.taskMetrics().inputMetrics().bytesRead());
          }
        };
    spark.listenerBus().waitUntilEmpty();
    spark.addSparkListener(listener);
    try {
      query.collectAsList();
      spark.listenerBus().waitUntilEmpty();
      return bytes.get();
    } finally {
      spark.removeSparkListener(listener);
    }
  }
}
