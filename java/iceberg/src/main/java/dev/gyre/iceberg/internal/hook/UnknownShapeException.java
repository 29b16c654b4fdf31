package dev.gyre.iceberg.internal.hook;

/** An Iceberg class is not built the way that its patch expects. */
public final class UnknownShapeException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public UnknownShapeException(String message) {
    super(message);
  }
}
