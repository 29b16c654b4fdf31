/** Reads and writes Vortex files. */
@SuppressWarnings("module") // gyre-arrow is built after this module.
module dev.gyre {
  requires static org.jspecify;

  exports dev.gyre;
  exports dev.gyre.internal to
      dev.gyre.arrow;
}
