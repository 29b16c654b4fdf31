package dev.gyre.iceberg.flink;

import dev.gyre.iceberg.GyreIceberg;
import dev.gyre.iceberg.internal.hook.Hook;

/** Adds the file format {@code vortex} to Iceberg's Flink runtime. */
// No signature here may name an Iceberg class: reflection on this class would load it too early.
public final class GyreIcebergFlink {
  private static boolean installed;

  private GyreIcebergFlink() {}

  /**
   * Does all that {@link GyreIceberg#install()} does, and adds a reader and a writer for Flink's
   * rows. That serves a job which runs in this JVM. A cluster needs the jar as a {@code
   * -javaagent}. Calling it again does nothing.
   *
   * @throws IllegalStateException with nothing changed, if Iceberg's Flink runtime is missing,
   *     already in use, or of a version that is not known
   */
  public static synchronized void install() {
    if (!installed) {
      Hook.apply(FlinkPatches.all());
      RowDataModel.register();
      GyreIceberg.install();
      installed = true;
    }
  }

  /**
   * The entry point for {@code -javaagent}.
   *
   * @param options not used
   */
  public static void premain(String options) {
    install();
  }
}
