package dev.gyre.spark.internal;

import dev.gyre.Gyre;
import dev.gyre.ReadLimits;
import java.lang.ref.WeakReference;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;

/** Fits what Gyre shares within a JVM to the Spark application that runs there. */
public final class ExecutorSetup {
  private static volatile WeakReference<SparkEnv> applied = new WeakReference<>(null);

  private ExecutorSetup() {}

  /** Call before a read or a write. It acts once for each application. */
  public static void apply() {
    SparkEnv env = SparkEnv.get();
    if (env != null && env != applied.get()) {
      applyOnce(env);
    }
  }

  private static synchronized void applyOnce(SparkEnv env) {
    if (env == applied.get()) {
      return;
    }
    SparkConf conf = env.conf();
    ReadLimits limits = Gyre.readLimits();
    Gyre.setReadLimits(
        new ReadLimits(
            conf.getInt("spark.gyre.read.threads", limits.threads()),
            conf.getSizeAsBytes("spark.gyre.read.buffer-bytes", limits.bufferBytes())));
    Gyre.setReadHooks(new TaskReadHooks());
    applied = new WeakReference<>(env);
  }
}
