package dev.gyre.spark.testing;

import org.apache.spark.sql.SparkSession;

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
}
