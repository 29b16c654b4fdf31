/** Writes Spark's rows. Not a public API. */
package dev.gyre.spark.internal.write;
