package dev.gyre;

import java.util.Optional;
import java.util.OptionalLong;

/**
 * What a file's footer says about a top-level column. An absent figure is unknown, not zero. Bounds
 * ignore nulls and NaNs, and order -0.0 below 0.0.
 *
 * @param min no value is below it
 * @param minIsExact whether the column holds {@code min} itself
 * @param max no value is above it
 * @param maxIsExact whether the column holds {@code max} itself
 * @param nullCount the number of null rows
 * @param nanCount the number of NaNs
 */
public record ColumnStatistics(
    Optional<Literal> min,
    boolean minIsExact,
    Optional<Literal> max,
    boolean maxIsExact,
    OptionalLong nullCount,
    OptionalLong nanCount) {}
