package dev.gyre;

/** The file is not a Vortex file, or is damaged. */
public final class CorruptFileException extends GyreException {
  private static final long serialVersionUID = 1;

  /** Makes the exception. */
  public CorruptFileException(String message) {
    super(message);
  }
}
