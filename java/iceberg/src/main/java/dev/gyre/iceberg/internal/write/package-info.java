/** Writes a file, and finds its metrics. Not a public API. */
package dev.gyre.iceberg.internal.write;
