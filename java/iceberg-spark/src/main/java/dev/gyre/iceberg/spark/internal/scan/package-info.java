/** Runs Gyre's scan on the files that Iceberg has planned. Not a public API. */
package dev.gyre.iceberg.spark.internal.scan;
