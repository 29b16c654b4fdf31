/** Reading through Hadoop, shared by the Spark and Iceberg modules. Not a public API. */
package dev.gyre.hadoop.internal;
