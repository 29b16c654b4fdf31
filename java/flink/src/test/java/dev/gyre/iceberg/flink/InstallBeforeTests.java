package dev.gyre.iceberg.flink;

import org.junit.platform.launcher.LauncherSession;
import org.junit.platform.launcher.LauncherSessionListener;

/** Installs the hook before JUnit's reflection on the test classes loads Iceberg. */
public final class InstallBeforeTests implements LauncherSessionListener {
  @Override
  public void launcherSessionOpened(LauncherSession session) {
    GyreIcebergFlink.install();
  }
}
