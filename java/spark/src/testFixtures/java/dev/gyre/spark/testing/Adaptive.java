package dev.gyre.spark.testing;

import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.LeafExecNode;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;
import scala.runtime.BoxedUnit;

/** Lets a suite run with adaptive execution both on and off, in the time of one run. */
public final class Adaptive {
  private Adaptive() {}

  /**
   * Switches it on for half of all tests, and always the same ones. Neighbouring cases of a
   * parameterized test differ, and so does each test between Spark 3 and Spark 4.
   */
  public static void alternate(SparkSession spark, String testId) {
    boolean on = (testId.hashCode() + spark.version().charAt(0)) % 2 == 0;
    spark.conf().set("spark.sql.adaptive.enabled", on);
  }

  /** Returns the leaves of a plan, from inside its stages if it is adaptive. */
  public static List<SparkPlan> leaves(SparkPlan plan) {
    List<SparkPlan> leaves = new ArrayList<>();
    plan.foreach(
        node -> {
          if (node instanceof AdaptiveSparkPlanExec adaptive) {
            leaves.addAll(leaves(adaptive.executedPlan()));
          } else if (node instanceof QueryStageExec stage) {
            leaves.addAll(leaves(stage.plan()));
          } else if (node instanceof LeafExecNode) {
            leaves.add(node);
          }
          return BoxedUnit.UNIT;
        });
    return leaves;
  }
}
