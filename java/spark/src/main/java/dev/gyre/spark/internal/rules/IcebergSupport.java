package dev.gyre.spark.internal.rules;

import java.util.Optional;
import java.util.ServiceLoader;
import org.apache.spark.sql.SparkSession;
import org.jspecify.annotations.Nullable;

/** The service through which this module reaches the Iceberg one, which depends on it. */
public interface IcebergSupport {
  /** Iceberg is looked for as a resource: once a class is loaded, it can no longer be patched. */
  String ICEBERG_RESOURCE = "org/apache/iceberg/FileFormat.class";

  /** Returns the service, if the jar has it and its class loader can see Iceberg. */
  static Optional<IcebergSupport> find() {
    ClassLoader loader = IcebergSupport.class.getClassLoader();
    return loader.getResource(ICEBERG_RESOURCE) == null
        ? Optional.empty()
        : ServiceLoader.load(IcebergSupport.class, loader).findFirst();
  }

  /** Makes Vortex a file format of Iceberg in this JVM. May be called more than once. */
  void install();

  /** Takes a table back to Parquet, and returns the snapshot that it checked, if there is one. */
  @Nullable Long toParquet(SparkSession spark, String table);
}
