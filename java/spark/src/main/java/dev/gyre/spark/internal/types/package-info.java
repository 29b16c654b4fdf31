/** Spark's types and values beside Vortex's. Not a public API. */
package dev.gyre.spark.internal.types;
