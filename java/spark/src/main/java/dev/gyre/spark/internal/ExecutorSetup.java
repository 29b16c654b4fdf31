package dev.gyre.spark.internal;

import dev.gyre.Gyre;
import dev.gyre.ReadLimits;
import java.lang.ref.WeakReference;
import org.apache.spark.SparkConf;
import org.apache.spark.SparkEnv;

/** Fits what Gyre shares within a JVM to the Spark application that runs there. */
public final class ExecutorSetup {
  private static final String TARGET = "gyre.native.memory-target-bytes";
  private static final String BUDGET = "gyre.native.memory-budget-bytes";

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
    if (conf.contains("spark." + BUDGET)) {
      Gyre.setMemoryBudget(conf.getSizeAsBytes("spark." + BUDGET));
    }
    if (conf.contains("spark." + TARGET)) {
      Gyre.setMemoryTarget(conf.getSizeAsBytes("spark." + TARGET));
    } else if (System.getProperty(TARGET) == null) {
      String role = env.executorId().equals("driver") ? "driver" : "executor";
      Gyre.setMemoryTarget(memoryTarget(conf, role, Runtime.getRuntime().maxMemory()));
    }
    applied = new WeakReference<>(env);
  }

  /** Half of what Spark adds to the heap for the container. The JVM itself needs the rest. */
  public static long memoryTarget(SparkConf conf, String role, long heapBytes) {
    String prefix = "spark." + role + ".";
    long least = conf.getSizeAsMb(prefix + "minMemoryOverhead", "384m") << 20;
    long share = (long) (heapBytes * conf.getDouble(prefix + "memoryOverheadFactor", 0.1));
    long given = conf.getSizeAsMb(prefix + "memoryOverhead", "0") << 20;
    return (given > 0 ? given : Math.max(least, share)) / 2;
  }
}
