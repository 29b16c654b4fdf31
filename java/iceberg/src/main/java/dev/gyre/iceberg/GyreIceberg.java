package dev.gyre.iceberg;

import dev.gyre.iceberg.internal.hook.ClassPatch;
import dev.gyre.iceberg.internal.hook.CorePatches;

/**
 * Adds the file format {@code vortex} to stock Iceberg.
 *
 * <p>Call {@link #install()} before anything uses Iceberg, or start the JVM with this jar as a
 * {@code -javaagent}. In Spark, {@code dev.gyre.spark.GyrePlugin} does it.
 */
// No signature here may name an Iceberg class: reflection on this class would load it too early.
public final class GyreIceberg {
  private static boolean installed;

  private GyreIceberg() {}

  /**
   * Adds Vortex to Iceberg, with readers and writers for generic records and position deletes.
   * Calling it again does nothing.
   *
   * @throws IllegalStateException if Iceberg is already in use, or of a version that is not known
   */
  public static synchronized void install() {
    if (!installed) {
      ClassPatch.applyAll(CorePatches.all());
      GenericModels.register();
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
