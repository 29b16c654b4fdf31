package dev.gyre.bundle;

import dev.gyre.spark.testing.Adaptive;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Chooses adaptive execution for each test of the suite. JUnit finds it as a service. */
public final class HalfAreAdaptive implements BeforeEachCallback {
  @Override
  public void beforeEach(ExtensionContext test) {
    Adaptive.alternate(Session.SPARK, test.getUniqueId());
  }
}
