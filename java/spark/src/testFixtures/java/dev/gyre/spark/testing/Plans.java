package dev.gyre.spark.testing;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.ExplainMode;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import org.apache.spark.sql.execution.datasources.v2.BatchScanExec;
import scala.runtime.BoxedUnit;

/** Looks into physical plans, which are as they were run if the query has been collected. */
public final class Plans {
  private Plans() {}

  /** Returns the nodes of a kind, without those of subqueries. */
  public static <T> List<T> nodes(Dataset<Row> query, Class<T> kind) {
    return nodes(query.queryExecution().executedPlan(), kind);
  }

  public static <T> List<T> nodes(SparkPlan plan, Class<T> kind) {
    List<T> nodes = new ArrayList<>();
    // Scala 2.12 and 2.13 have no type of sequence in common, so this does not ask for children.
    plan.foreach(
        node -> {
          if (kind.isInstance(node)) {
            nodes.add(kind.cast(node));
          }
          if (node instanceof AdaptiveSparkPlanExec adaptive) {
            nodes.addAll(nodes(adaptive.executedPlan(), kind));
          } else if (node instanceof QueryStageExec stage) {
            nodes.addAll(nodes(stage.plan(), kind));
          }
          return BoxedUnit.UNIT;
        });
    return nodes;
  }

  /** Sums a metric over all scans. */
  public static long metric(Dataset<Row> query, String name) {
    return metric(query, "", name);
  }

  /** Sums a metric over the scans of the table whose name ends like this. */
  public static long metric(Dataset<Row> query, String table, String name) {
    return nodes(query, BatchScanExec.class).stream()
        .filter(scan -> scan.table().name().endsWith(table) && scan.supportsColumnar())
        .map(scan -> scan.metrics().apply(name).value())
        .reduce(Long::sum)
        .orElseThrow(() -> new AssertionError("No columnar scan in " + explain(query)));
  }

  public static String explain(Dataset<Row> query) {
    return query.queryExecution().explainString(ExplainMode.fromString("formatted"));
  }
}
