package dev.gyre.iceberg.flink.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.gyre.Gyre;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.List;
import org.apache.flink.shaded.jackson2.com.fasterxml.jackson.databind.ObjectMapper;
import org.apache.flink.util.ExceptionUtils;

/**
 * A Flink mini-cluster that takes commands from the integration tests and the benchmark. Each is a
 * line with a JSON list of words. Each answer is a line with a JSON list of "ok" or "failed" and
 * what came of it.
 */
public final class Worker {
  private final Cluster cluster;
  private final Sql sql;
  private final Jobs jobs;
  private final HeldRows held;

  private Worker(Cluster cluster) {
    this.cluster = cluster;
    sql = new Sql(cluster);
    jobs = new Jobs(cluster);
    held = new HeldRows(cluster);
  }

  public static void main(String[] args) throws Exception {
    ObjectMapper json = new ObjectMapper();
    Worker worker = new Worker(new Cluster());
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      List<Object> answer;
      try {
        answer = Arrays.asList("ok", worker.run(json.readValue(line, String[].class)));
      } catch (Exception e) {
        answer = List.of("failed", ExceptionUtils.stringifyException(e));
      }
      System.out.writeBytes(json.writeValueAsBytes(answer));
      System.out.println();
    }
    worker.cluster.close();
    System.exit(0);
  }

  private Object run(String[] words) throws Exception {
    return switch (words[0]) {
      case "batch" -> sql.run(words[1], /* streaming= */ false);
      case "stream" -> sql.run(words[1], /* streaming= */ true);
      case "follow" -> sql.follow(words[1]);
      case "take" -> sql.take(Integer.parseInt(words[1]));
      case "stop" -> sql.stop();
      case "upsert" -> jobs.upsert(words[1], Long.parseLong(words[2]), Long.parseLong(words[3]));
      case "copy" -> jobs.copy(words[1], words[2], Long.parseLong(words[3]));
      case "cancel" -> jobs.writeUntilCancelled(words[1]);
      case "break" -> jobs.writeBadRow(words[1]);
      case "compact" -> jobs.compact(words[1]);
      case "hold" -> held.load(words[1]);
      case "create" -> held.createTable(words[1], words[2]);
      case "write" -> held.write(words[1]);
      case "native" -> List.of(Gyre.liveHandles(), Gyre.nativeBytes());
      default -> throw new IllegalArgumentException("No command " + words[0]);
    };
  }
}
