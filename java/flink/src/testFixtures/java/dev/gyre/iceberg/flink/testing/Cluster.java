package dev.gyre.iceberg.flink.testing;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;

/** One mini-cluster on loopback. Jobs reach it as they reach a real one, through its REST API. */
final class Cluster {
  private static final String LOOPBACK = "127.0.0.1";
  private static final Duration PATIENCE = Duration.ofMinutes(3);

  private final MiniCluster cluster;

  Cluster() throws Exception {
    Configuration settings =
        Configuration.fromMap(
            Map.of(
                "rest.address", LOOPBACK,
                "rest.bind-address", LOOPBACK,
                "rest.bind-port", "0",
                "jobmanager.bind-host", LOOPBACK,
                "taskmanager.bind-host", LOOPBACK,
                "taskmanager.memory.managed.size", "512m"));
    cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder()
                .setConfiguration(settings)
                .setCommonBindAddress(LOOPBACK)
                .setNumSlotsPerTaskManager(4)
                .build());
    cluster.start();
  }

  StreamExecutionEnvironment environment(Map<String, String> settings) throws Exception {
    int port = cluster.getRestAddress().get().getPort();
    return StreamExecutionEnvironment.createRemoteEnvironment(
            LOOPBACK, port, Configuration.fromMap(settings))
        .setParallelism(2);
  }

  /** Waits for a job's end, and throws if it failed. The client's own wait would poll. */
  void await(JobClient job) throws Exception {
    cluster
        .requestJobResult(job.getJobID())
        .get(PATIENCE.toSeconds(), TimeUnit.SECONDS)
        .toJobExecutionResult(Cluster.class.getClassLoader());
  }

  void cancel(JobClient job) throws Exception {
    job.cancel().get();
    cluster.requestJobResult(job.getJobID()).get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
  }

  /** Lets a job that would never end run until something holds. */
  void runUntil(JobClient job, Callable<Boolean> done) throws Exception {
    Instant deadline = Instant.now().plus(PATIENCE);
    while (!done.call()) {
      if (cluster.getJobStatus(job.getJobID()).get().isTerminalState()) {
        await(job);
        throw new IllegalStateException("The job ended early");
      } else if (Instant.now().isAfter(deadline)) {
        cancel(job);
        throw new TimeoutException();
      }
      Thread.sleep(50);
    }
    cancel(job);
  }

  void close() throws Exception {
    cluster.close();
  }
}
