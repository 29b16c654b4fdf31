package dev.gyre;

/**
 * A failure that is particular to Gyre. Besides these, a failed read or write is an {@link
 * java.io.IOException}, the caller's own where the caller's stream threw it, and a bad argument is
 * an {@link IllegalArgumentException}.
 */
public abstract sealed class GyreException extends RuntimeException
    permits ClosedException,
        CorruptFileException,
        InternalException,
        MemoryBudgetException,
        UnsupportedFeatureException {
  private static final long serialVersionUID = 1;

  GyreException(String message) {
    super(message);
  }
}
