package dev.gyre.spark.internal;

import dev.gyre.Gyre;
import dev.gyre.ReadLimits;
import dev.gyre.internal.Option;
import dev.gyre.internal.Options;
import java.lang.ref.WeakReference;
import java.util.Optional;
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
            get(conf, Options.READ_THREADS).orElse(limits.threads()),
            get(conf, Options.READ_BUFFERS).orElse(limits.bufferBytes())));
    Gyre.setReadHooks(new TaskReadHooks());
    get(conf, Options.PROCESS_BUDGET).ifPresent(Gyre::setMemoryBudget);
    Optional<Long> target = get(conf, Options.PROCESS_TARGET);
    if (target.isPresent()) {
      Gyre.setMemoryTarget(target.get());
    } else if (Options.PROCESS_TARGET.fromSystem().isEmpty()) {
      String role = env.executorId().equals("driver") ? "driver" : "executor";
      Gyre.setMemoryTarget(memoryTarget(conf, role, Runtime.getRuntime().maxMemory()));
    }
    applied = new WeakReference<>(env);
  }

  private static <T> Optional<T> get(SparkConf conf, Option<T> option) {
    String key = "spark." + option.key();
    return conf.contains(key) ? Optional.of(option.parse(key, conf.get(key))) : Optional.empty();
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
