/** Calls that differ between the lines of Spark, or that it hides. Not a public API. */
package dev.gyre.spark.internal.shim;
