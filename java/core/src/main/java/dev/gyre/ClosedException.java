package dev.gyre;

/** The file, scan, writer or key set was closed, or had failed before. */
public final class ClosedException extends GyreException {
  private static final long serialVersionUID = 1;

  /** Makes the exception. */
  public ClosedException(String message) {
    super(message);
  }
}
