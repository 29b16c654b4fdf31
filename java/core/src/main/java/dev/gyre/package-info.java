/**
 * Reads and writes Vortex files. Start from {@link dev.gyre.VortexFile} or {@link
 * dev.gyre.VortexWriter}.
 */
package dev.gyre;
