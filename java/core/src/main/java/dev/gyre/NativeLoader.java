package dev.gyre;

import dev.gyre.internal.Options;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Chooses the native library for this machine and loads it from the jar, once per class loader. */
final class NativeLoader {
  static final String LIBRARY_PROPERTY = "gyre.native.library";
  static final String CPU_PROPERTY = "gyre.native.cpu";
  static final String TEMP_PROPERTY = "gyre.native.tmpdir";

  /** What x86-64-v3 adds to the baseline, as Linux names it. */
  private static final Set<String> V3_FLAGS =
      Set.of(
          "avx", "avx2", "bmi1", "bmi2", "f16c", "fma", "abm", "movbe", "xsave", "cx16", "lahf_lm",
          "popcnt", "sse4_1", "sse4_2", "ssse3");

  private static volatile @Nullable String loaded;

  private NativeLoader() {}

  static boolean isLoaded() {
    return loaded != null;
  }

  /** Returns the library's name. A failure is not remembered, so each caller sees its cause. */
  static synchronized String load() {
    String name = loaded;
    if (name == null) {
      long budget = Options.PROCESS_BUDGET.fromSystem().orElse(Long.MAX_VALUE);
      long target = MemoryTarget.fromSettings();
      name = System.getProperty(LIBRARY_PROPERTY);
      if (name == null) {
        name = choose();
        extractAndLink(name);
      } else {
        link(Path.of(name), "Check the system property " + LIBRARY_PROPERTY);
      }
      checkVersion(name);
      Native.setMemoryBudget(budget);
      MemoryTarget.start(target);
      loaded = name;
    }
    return name;
  }

  /** The two sides share unchecked conventions, so another version could misread any message. */
  private static void checkVersion(String library) {
    String found;
    try {
      found = Native.version();
    } catch (UnsatisfiedLinkError e) {
      found = "of an older version of Gyre, or not Gyre's";
    }
    if (!found.equals(Native.VERSION)) {
      throw new UnsupportedFeatureException(
          "The native library %s is %s, but this jar needs %s. Set the system property %s to this jar's library, or unset it"
              .formatted(library, found, Native.VERSION, LIBRARY_PROPERTY));
    }
  }

  private static String choose() {
    String os = System.getProperty("os.name").toLowerCase(Locale.ROOT).replaceAll(" .*", "");
    String arch = System.getProperty("os.arch").replaceAll("amd64|x86_64", "x86-64");
    String baseline = (os.equals("mac") ? "macos" : os) + "-" + arch;
    String tuned = baseline + "-v3";
    String cpu = System.getProperty(CPU_PROPERTY, "auto");
    return switch (cpu) {
      case "baseline" -> baseline;
      case "v3" -> tuned;
      case "auto" ->
          Gyre.class.getResource(resource(tuned)) != null && cpuHasV3() ? tuned : baseline;
      default ->
          throw new IllegalArgumentException(
              "Invalid value '" + cpu + "' for " + CPU_PROPERTY + ": use auto, v3 or baseline");
    };
  }

  private static boolean cpuHasV3() {
    try (Stream<String> lines = Files.lines(Path.of("/proc/cpuinfo"))) {
      return lines
          .filter(line -> line.startsWith("flags"))
          .limit(1)
          .anyMatch(line -> List.of(line.split("\\s+")).containsAll(V3_FLAGS));
    } catch (IOException e) {
      return false; // The baseline runs everywhere.
    }
  }

  private static String resource(String name) {
    return "native/" + name + "/" + System.mapLibraryName("gyre_jni");
  }

  private static void extractAndLink(String name) {
    Path parent = Path.of(System.getProperty(TEMP_PROPERTY, System.getProperty("java.io.tmpdir")));
    String advice =
        "Set the system property "
            + TEMP_PROPERTY
            + " to a folder where programs can be written and run, or "
            + LIBRARY_PROPERTY
            + " to an installed library";
    try (InputStream library = Gyre.class.getResourceAsStream(resource(name))) {
      if (library == null) {
        throw new UnsupportedFeatureException(
            "This jar has no native library for "
                + name
                + ". Build Gyre on this platform, or set the system property "
                + LIBRARY_PROPERTY
                + " to a library built for it");
      }
      // A fresh folder that only this user can enter. A new path also lets a second class loader
      // load its own copy.
      Path folder = Files.createTempDirectory(parent, "gyre-");
      Path file = folder.resolve(System.mapLibraryName("gyre_jni"));
      try {
        Files.copy(library, file);
        link(file, "It needs glibc on Linux, not musl. " + advice);
      } finally {
        remove(file);
        remove(folder);
      }
    } catch (IOException e) {
      throw failure("Cannot unpack Gyre's native library into " + parent + ". " + advice, e);
    }
  }

  /** Unix can delete a loaded library at once, so even a killed JVM leaves nothing behind. */
  private static void remove(Path path) {
    if (!path.toFile().delete()) {
      path.toFile().deleteOnExit();
    }
  }

  private static void link(Path file, String advice) {
    try {
      System.load(file.toAbsolutePath().toString());
    } catch (UnsatisfiedLinkError e) {
      throw failure("Cannot load Gyre's native library: " + e.getMessage() + ". " + advice, e);
    }
  }

  private static UnsupportedFeatureException failure(String message, Throwable cause) {
    UnsupportedFeatureException failure = new UnsupportedFeatureException(message);
    failure.initCause(cause);
    return failure;
  }
}
