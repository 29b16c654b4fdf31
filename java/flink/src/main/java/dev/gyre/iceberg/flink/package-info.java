/** Iceberg's Vortex files in Flink. */
package dev.gyre.iceberg.flink;
