package dev.gyre.iceberg.internal.hook;

import java.util.ArrayList;
import java.util.List;

/** What Gyre changes in iceberg-api, iceberg-core and iceberg-data. */
final class CorePatches {
  private static final String FILE_FORMAT = "org.apache.iceberg.FileFormat";
  private static final String IN_ICEBERG_DATA = "org.apache.iceberg.data.DeleteLoader";

  private CorePatches() {}

  /** The patches, in the order to define them: linking the others can load {@code FileFormat}. */
  static List<ClassPatch> all() {
    if (!ClassPatch.isVisible(FILE_FORMAT)) {
      throw new IllegalStateException(
          "Gyre's class loader cannot see Iceberg. Put Iceberg's jars in the same place as Gyre's,"
              + " or on the JVM's class path.");
    }
    if (!ClassPatch.isVisible("org.apache.iceberg.formats.FormatModelRegistry")) {
      throw new IllegalStateException(
          "Gyre needs iceberg-core 1.11.0 or later, which has the format model API. Upgrade"
              + " Iceberg.");
    }
    List<ClassPatch> patches = new ArrayList<>();
    if (!VortexConstant.isIn(ClassPatch.read(FILE_FORMAT, CorePatches.class.getClassLoader()))) {
      patches.add(
          new ClassPatch(FILE_FORMAT, "org.apache.iceberg.FileContent", VortexConstant::addTo));
    }
    patches.add(
        new ClassPatch(
            "org.apache.iceberg.rest.RESTTableScan",
            "org.apache.iceberg.rest.RESTMessage",
            new Graft(RestScanTemplate.class)));
    patches.add(
        new ClassPatch(
            "org.apache.iceberg.PartitionStatsHandler",
            "org.apache.iceberg.TableProperties",
            new Graft(PartitionStatsTemplate.class)));
    if (ClassPatch.isVisible(IN_ICEBERG_DATA)) {
      patches.add(
          new ClassPatch(
              "org.apache.iceberg.data.BaseDeleteLoader",
              IN_ICEBERG_DATA,
              new Graft(DeleteCacheTemplate.class)));
      patches.add(
          new ClassPatch(
              "org.apache.iceberg.data.GenericReader",
              IN_ICEBERG_DATA,
              new Graft(GenericReaderTemplate.class)));
    }
    return patches;
  }
}
