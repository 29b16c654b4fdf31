package dev.gyre;

/** A fault in Gyre itself. The object that met it is unusable; the JVM is unharmed. */
public final class InternalException extends GyreException {
  private static final long serialVersionUID = 1;

  /** Makes the exception. */
  public InternalException(String message) {
    super(message);
  }
}
