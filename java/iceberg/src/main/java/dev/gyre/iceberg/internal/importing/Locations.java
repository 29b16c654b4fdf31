package dev.gyre.iceberg.internal.importing;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A set of files' locations, in which two spellings of one location are the same. */
public final class Locations {
  /** Not {@code java.net.URI}: Iceberg's locations are not escaped, and may hold any character. */
  private static final Pattern PARTS =
      Pattern.compile("(?s)(?:([a-zA-Z][\\w+.-]*):(?=/))?(?://([^/]*))?(.*)");

  /** Schemes that name the same store as another one. */
  private static final Map<String, String> ALIASES =
      Map.of("s3a", "s3", "s3n", "s3", "abfss", "abfs", "wasb", "abfs", "wasbs", "abfs");

  /** An empty scheme or host is a default that only the file system knows, so it may be any. */
  private record Location(String text, String scheme, String host, String path) {
    boolean isInStoreOf(Location other) {
      return mayEqual(scheme, other.scheme) && mayEqual(host, other.host);
    }

    private static boolean mayEqual(String one, String other) {
      return one.isEmpty() || other.isEmpty() || one.equals(other);
    }
  }

  private final Map<String, List<Location>> byPath = new HashMap<>();

  /** Adds a location. */
  public void add(String text) {
    Location location = parse(text);
    byPath.computeIfAbsent(location.path(), unused -> new ArrayList<>()).add(location);
  }

  /** Returns the spelling under which a location was added, if it was. */
  public Optional<String> find(String text) {
    Location location = parse(text);
    return byPath.getOrDefault(location.path(), List.of()).stream()
        .filter(location::isInStoreOf)
        .map(Location::text)
        .findFirst();
  }

  /** Returns what a location names on this machine, if it may be local and something is there. */
  static Optional<File> local(String text) {
    return local(split(text));
  }

  private static Optional<File> local(Location location) {
    return Optional.of(new File(location.path()))
        .filter(file -> Location.mayEqual(location.scheme(), "file") && file.exists());
  }

  private static Location parse(String text) {
    Location location = split(text);
    try {
      Optional<File> local = local(location);
      String path =
          local.isPresent()
              ? local.get().getCanonicalPath()
              : new URI(null, "", "/" + location.path(), null, null).normalize().getPath();
      return new Location(text, location.scheme(), location.host(), path);
    } catch (IOException | URISyntaxException e) {
      throw new IllegalArgumentException("Cannot resolve the location " + text, e);
    }
  }

  private static Location split(String text) {
    Matcher parts = PARTS.matcher(text.replaceFirst("^/+", "/"));
    var unused = parts.matches(); // Every part is optional.
    String scheme = lowerCase(parts.group(1));
    // A port may be the default one, and an Azure account has a host for each protocol.
    String host = lowerCase(parts.group(2)).replaceFirst(":\\d+$", "").replace(".blob.", ".dfs.");
    return new Location(text, ALIASES.getOrDefault(scheme, scheme), host, parts.group(3));
  }

  private static String lowerCase(@Nullable String part) {
    return part == null ? "" : part.toLowerCase(Locale.ROOT);
  }
}
