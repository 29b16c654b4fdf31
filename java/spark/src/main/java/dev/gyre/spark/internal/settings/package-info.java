/** Options of reads and writes, and the set-up of an executor. Not a public API. */
package dev.gyre.spark.internal.settings;
