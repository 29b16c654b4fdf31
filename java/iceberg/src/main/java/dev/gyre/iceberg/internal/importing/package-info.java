/** Checks and measures files that are added to a table. Not a public API. */
package dev.gyre.iceberg.internal.importing;
