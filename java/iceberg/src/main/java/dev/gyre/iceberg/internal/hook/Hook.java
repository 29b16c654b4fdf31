package dev.gyre.iceberg.internal.hook;

import dev.gyre.Gyre;
import dev.gyre.iceberg.internal.IcebergVersion;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.iceberg.IcebergBuild;
import org.slf4j.LoggerFactory;

/** Puts Gyre's patches into Iceberg, all or none. */
public final class Hook {
  private static final Set<String> PATCHED = new LinkedHashSet<>();

  private Hook() {}

  /**
   * Applies the core's patches and then an engine's, leaving out those that are in already.
   *
   * @throws IllegalStateException with nothing changed, if a class is loaded or of unknown shape
   */
  public static synchronized void apply(List<ClassPatch> ofEngine) {
    List<ClassPatch> all = Stream.concat(CorePatches.all().stream(), ofEngine.stream()).toList();
    Map<ClassPatch, byte[]> rewritten = new LinkedHashMap<>();
    all.stream()
        .filter(ClassPatch::isNeeded)
        .forEach(each -> rewritten.put(each, each.rewritten()));
    rewritten.forEach(ClassPatch::define);
    all.forEach(each -> PATCHED.add(each.target().replaceAll(".*\\.", "")));
  }

  /** Logs what has been installed, and which native library runs. */
  public static synchronized void report() {
    String line =
        "Gyre added Vortex to Iceberg %s by patching %s. Native library: %s"
            .formatted(IcebergBuild.version(), String.join(", ", PATCHED), nativeLibrary());
    if (IcebergVersion.isTested()) {
      LoggerFactory.getLogger(Hook.class).info(line);
    } else {
      LoggerFactory.getLogger(Hook.class)
          .warn("{}. This Iceberg is untested, so Vortex scans leave filters to the engine", line);
    }
  }

  /** Tables of other formats need no library, so a failure waits for the first Vortex file. */
  private static String nativeLibrary() {
    try {
      return Gyre.nativeLibrary();
    } catch (RuntimeException e) {
      return "none (" + e.getMessage() + ")";
    }
  }
}
