/** Shows a scan's batches to Spark. Not a public API. */
package dev.gyre.spark.internal.vector;
