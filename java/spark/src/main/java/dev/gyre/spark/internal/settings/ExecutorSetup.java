package dev.gyre.spark.internal.settings;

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
  /** About what an executor's classes, compiled code and threads take outside the heap. */
  private static final long JVM_BYTES = 256 << 20;

  private static final long SMALLEST_TARGET = 64 << 20;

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
    } else if (Options.PROCESS_TARGET.fromSystem().isEmpty() && !isLocal(conf)) {
      Gyre.setMemoryTarget(memoryTarget(conf, Runtime.getRuntime().maxMemory()));
    }
    applied = new WeakReference<>(env);
  }

  /** Whether tasks run in the driver, which has no executor's container. */
  private static boolean isLocal(SparkConf conf) {
    return conf.get("spark.master", "").matches("local(\\[.*])?");
  }

  private static <T> Optional<T> get(SparkConf conf, Option<T> option) {
    String key = "spark." + option.key();
    return conf.contains(key) ? Optional.of(option.parse(key, conf.get(key))) : Optional.empty();
  }

  /**
   * The part of an executor's overhead that Gyre takes: two thirds of what the JVM leaves, since
   * the allocator holds up to half as much again as is in use.
   */
  public static long memoryTarget(SparkConf conf, long heapBytes) {
    long least = conf.getSizeAsMb("spark.executor.minMemoryOverhead", "384m") << 20;
    long share = (long) (heapBytes * conf.getDouble("spark.executor.memoryOverheadFactor", 0.1));
    long given = conf.getSizeAsMb("spark.executor.memoryOverhead", "0") << 20;
    long overhead = given > 0 ? given : Math.max(least, share);
    return Math.max(SMALLEST_TARGET, (overhead - JVM_BYTES) / 3 * 2);
  }
}
