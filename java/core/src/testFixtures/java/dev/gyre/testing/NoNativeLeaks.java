package dev.gyre.testing;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.gyre.Gyre;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Ends each test class by checking that nothing native is alive. JUnit finds it by itself. */
public final class NoNativeLeaks implements AfterAllCallback {
  /** An engine's tasks may still be closing when the query that cancelled them has returned. */
  private static final Duration GRACE = Duration.ofSeconds(5);

  @Override
  public void afterAll(ExtensionContext context) throws InterruptedException {
    boolean outermost = context.getParent().flatMap(ExtensionContext::getTestClass).isEmpty();
    if (outermost) {
      check();
    }
  }

  /** Fails if a handle or native memory is alive. Forces no collection, which would hide leaks. */
  public static void check() throws InterruptedException {
    Instant deadline = Instant.now().plus(GRACE);
    while ((Gyre.liveHandles() != 0 || Gyre.nativeBytes() != 0)
        && Instant.now().isBefore(deadline)) {
      Thread.sleep(10);
    }
    assertEquals(0, Gyre.liveHandles(), "live native handles");
    assertEquals(0, Gyre.nativeBytes(), "reserved native bytes");
  }
}
