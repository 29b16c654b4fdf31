package dev.gyre.iceberg.internal;

import java.util.List;
import org.apache.iceberg.IcebergBuild;

/** The versions of Iceberg that Gyre has been tested with. */
public final class IcebergVersion {
  /** Oldest first. */
  public static final List<String> TESTED = List.of("1.11.0", "1.12.0");

  private IcebergVersion() {}

  /**
   * Whether the Iceberg that runs is one of them. Another may pass a reader a filter while it needs
   * all of a file's rows, as REST planning did, so no row may be dropped by its filters.
   */
  public static boolean isTested() {
    return TESTED.contains(IcebergBuild.version());
  }
}
