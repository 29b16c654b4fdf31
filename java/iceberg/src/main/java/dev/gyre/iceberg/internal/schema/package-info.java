/** Iceberg's schemas, names and values beside a file's. Not a public API. */
package dev.gyre.iceberg.internal.schema;
