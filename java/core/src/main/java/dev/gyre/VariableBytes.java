package dev.gyre;

/** Counts the bytes in one writer's strings and lists, which a count of rows does not bound. */
final class VariableBytes {
  long count;
}
