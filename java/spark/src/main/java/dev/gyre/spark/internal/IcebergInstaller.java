package dev.gyre.spark.internal;

/** The service through which the plugin reaches the Iceberg module, which depends on this one. */
public interface IcebergInstaller {
  /** Makes Vortex a file format of Iceberg in this JVM. May be called more than once. */
  void install();
}
