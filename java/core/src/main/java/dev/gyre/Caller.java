package dev.gyre;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.security.AccessController;
import java.security.PrivilegedAction;
import java.util.concurrent.Callable;
import javax.security.auth.Subject;
import org.jspecify.annotations.Nullable;

/**
 * Who asked for a read. Hadoop finds its user in the subject, and file systems load classes through
 * the context class loader.
 */
@SuppressWarnings("removal") // Java 17 has only the old calls, and Java 23 only the new ones.
record Caller(@Nullable Subject subject, @Nullable ClassLoader loader) {
  private static final @Nullable MethodHandle CURRENT = sinceJava18("current", Subject.class);
  private static final @Nullable MethodHandle CALL_AS =
      sinceJava18("callAs", Object.class, Subject.class, Callable.class);

  private static @Nullable MethodHandle sinceJava18(
      String name, Class<?> result, Class<?>... parameters) {
    try {
      return MethodHandles.publicLookup()
          .findStatic(Subject.class, name, MethodType.methodType(result, parameters));
    } catch (ReflectiveOperationException e) {
      return null;
    }
  }

  static Caller current() {
    Thread thread = Thread.currentThread();
    try {
      Subject subject =
          CURRENT == null
              ? Subject.getSubject(AccessController.getContext())
              : (Subject) CURRENT.invokeExact();
      return new Caller(subject, thread.getContextClassLoader());
    } catch (Throwable e) {
      throw new IllegalStateException("Cannot tell the subject of " + thread, e);
    }
  }

  /** Runs work as this caller. With no subject, it hides the one that the thread was made under. */
  void run(Runnable work) throws Throwable {
    Thread runner = Thread.currentThread();
    ClassLoader own = runner.getContextClassLoader();
    runner.setContextClassLoader(loader);
    try {
      PrivilegedAction<Boolean> action =
          () -> {
            work.run();
            return true;
          };
      if (CALL_AS == null) {
        Subject.doAs(subject, action);
      } else {
        CALL_AS.invoke(subject, (Callable<Boolean>) action::run);
      }
    } finally {
      runner.setContextClassLoader(own);
    }
  }
}
