package dev.gyre;

/** The work needs more native memory than its own budget or that of the process allows. */
public final class MemoryBudgetException extends GyreException {
  private static final long serialVersionUID = 1;

  /** Makes the exception. */
  public MemoryBudgetException(String message) {
    super(message);
  }
}
