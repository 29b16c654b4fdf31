/** Reads a file for Iceberg's {@code ReadBuilder}. Not a public API. */
package dev.gyre.iceberg.internal.read;
