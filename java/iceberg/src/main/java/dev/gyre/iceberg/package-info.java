/**
 * Vortex as a data-file format of stock Apache Iceberg. Start at {@link
 * dev.gyre.iceberg.GyreIceberg}.
 */
package dev.gyre.iceberg;
