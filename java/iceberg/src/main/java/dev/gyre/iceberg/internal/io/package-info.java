/** Reads each kind of Iceberg's input files in the way that is cheap for it. Not a public API. */
package dev.gyre.iceberg.internal.io;
