package dev.gyre.spark;

import dev.gyre.spark.internal.rules.IcebergSupport;
import dev.gyre.spark.internal.settings.ExecutorSetup;
import dev.gyre.spark.internal.shim.SparkLine;
import java.util.Map;
import org.apache.spark.SparkContext;
import org.apache.spark.api.plugin.DriverPlugin;
import org.apache.spark.api.plugin.ExecutorPlugin;
import org.apache.spark.api.plugin.PluginContext;
import org.apache.spark.api.plugin.SparkPlugin;
import org.apache.spark.util.Utils;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Set {@code spark.plugins=dev.gyre.spark.GyrePlugin} to make Vortex a file format of Iceberg,
 * where Iceberg is on the class path, and to add Gyre's planning rules to every session.
 */
public final class GyrePlugin implements SparkPlugin {
  private static final String EXTENSIONS_KEY = "spark.sql.extensions";
  private static final String EXTENSIONS = "dev.gyre.spark.internal.rules.VortexExtensions";

  @Override
  public @Nullable DriverPlugin driverPlugin() {
    if (!SparkLine.matches()) {
      return null;
    }
    installIceberg();
    return new DriverPlugin() {
      @Override
      public Map<String, String> init(SparkContext spark, PluginContext context) {
        String others = context.conf().get(EXTENSIONS_KEY, "");
        if (!others.contains(EXTENSIONS)) {
          context
              .conf()
              .set(EXTENSIONS_KEY, others.isBlank() ? EXTENSIONS : others + "," + EXTENSIONS);
        }
        return Map.of();
      }
    };
  }

  @Override
  public @Nullable ExecutorPlugin executorPlugin() {
    if (SparkLine.matches()) {
      installIceberg();
      ExecutorSetup.apply();
    }
    return null;
  }

  private static void installIceberg() {
    IcebergSupport.find().ifPresent(IcebergSupport::install);
    String iceberg = IcebergSupport.ICEBERG_RESOURCE;
    if (GyrePlugin.class.getClassLoader().getResource(iceberg) == null
        && Utils.getContextOrSparkClassLoader().getResource(iceberg) != null) {
      LoggerFactory.getLogger(GyrePlugin.class)
          .warn(
              "Iceberg tables cannot use Vortex: Gyre's class loader cannot see Iceberg. Put"
                  + " Iceberg's runtime jar in the same place as Gyre's jar.");
    }
  }
}
