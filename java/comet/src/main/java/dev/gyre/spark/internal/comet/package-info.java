/**
 * Hands the batches of Vortex scans to Comet, as Arrow. Not a public API.
 *
 * <p>All that names one of Comet's Arrow classes is Java. Comet's jar renames them, but its Scala
 * signatures still have the old names.
 */
package dev.gyre.spark.internal.comet;
