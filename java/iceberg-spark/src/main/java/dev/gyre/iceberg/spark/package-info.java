/** Vortex files in the Iceberg tables that Spark reads and writes. */
package dev.gyre.iceberg.spark;
