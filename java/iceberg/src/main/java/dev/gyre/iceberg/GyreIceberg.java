package dev.gyre.iceberg;

import dev.gyre.iceberg.internal.hook.Hook;
import dev.gyre.iceberg.internal.model.GenericModels;
import java.util.List;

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
   * @throws IllegalStateException with nothing changed, if Iceberg is already in use, or of a
   *     version that is not known
   */
  public static synchronized void install() {
    if (!installed) {
      Hook.apply(List.of());
      GenericModels.register();
      Hook.report();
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
