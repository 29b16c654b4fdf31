package dev.gyre;

/** The file, or this platform, needs something that Gyre does not have. */
public final class UnsupportedFeatureException extends GyreException {
  private static final long serialVersionUID = 1;

  /** Makes the exception. */
  public UnsupportedFeatureException(String message) {
    super(message);
  }
}
