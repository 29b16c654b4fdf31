package dev.gyre;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.io.UncheckedIOException;
import java.lang.module.ModuleFinder;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The packaged jar, in JVMs and class loaders of its own. */
class LoadingTest {
  private static final Path JAR = Path.of(System.getProperty("gyre.test.jar"));
  private static final URL PROBE = Probe.class.getProtectionDomain().getCodeSource().getLocation();

  @TempDir Path folder;

  /** Returns all that the probe printed, once its JVM has exited by itself. */
  private String probe(String... options) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-cp", JAR + File.pathSeparator + Path.of(PROBE.toURI())));
    command.addAll(List.of(options));
    command.addAll(List.of(Probe.class.getName(), folder.resolve("probe.vortex").toString()));
    Path output = folder.resolve("output");
    Process jvm =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile())
            .start();
    try {
      // Less than an idle fetch thread lives, so one that held the JVM up would show.
      assertThat(jvm.waitFor(50, SECONDS)).as("the JVM exits").isTrue();
    } finally {
      jvm.destroyForcibly();
    }
    return Files.readString(output).strip();
  }

  private static String baseline() {
    return Gyre.nativeLibrary().replace("-v3", "");
  }

  @Test
  void aProgramRunsCleanUnderJniChecksAndLeavesNoLibraryBehind() throws Exception {
    Path temp = Files.createDirectory(folder.resolve("temp"));
    String output = probe("-Xcheck:jni", "-Djava.io.tmpdir=" + temp);
    assertThat(output)
        .endsWith("200 rows on " + Gyre.nativeLibrary())
        .doesNotContain("WARNING in native", "WARNING: JNI");
    assertThat(temp).isEmptyDirectory();
  }

  @Test
  void eachLoaderUnpacksIntoANewFolderThatOnlyItsUserCanEnter() throws Exception {
    Path temp = Files.createDirectory(folder.resolve("temp"));
    List<String> folders = new ArrayList<>();
    Runnable look =
        () -> {
          try (Stream<Path> all = Files.list(temp)) {
            for (Path each : all.toList()) {
              assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(each)))
                  .isEqualTo("rwx------");
              folders.add(each.toString());
            }
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        };
    System.setProperty(NativeLoader.TEMP_PROPERTY, temp.toString());
    try {
      for (int i = 0; i < 2; i++) {
        try (URLClassLoader loader = new LookingLoader(look)) {
          loader.loadClass(Gyre.class.getName()).getMethod("nativeLibrary").invoke(null);
        }
        assertThat(temp).isEmptyDirectory();
      }
    } finally {
      System.clearProperty(NativeLoader.TEMP_PROPERTY);
    }
    assertThat(folders).hasSize(2).doesNotHaveDuplicates();
  }

  /** Loads the jar, and runs an action at the moment when the library is copied out of it. */
  private static final class LookingLoader extends URLClassLoader {
    private final Runnable action;

    LookingLoader(Runnable action) throws IOException {
      super(new URL[] {JAR.toUri().toURL()}, ClassLoader.getPlatformClassLoader());
      this.action = action;
    }

    @Override
    @SuppressWarnings("InputStreamSlowMultibyteRead") // It has no bytes.
    public InputStream getResourceAsStream(String name) {
      InputStream atTheEnd =
          new InputStream() {
            @Override
            public int read() {
              action.run();
              return -1;
            }
          };
      return new SequenceInputStream(super.getResourceAsStream(name), atTheEnd);
    }
  }

  @Test
  void theLibraryImportsNothingThatOpensASocketOrStartsAThread() throws Exception {
    Process nm =
        new ProcessBuilder(
                "nm", "--dynamic", "--undefined-only", unpack(Gyre.nativeLibrary()).toString())
            .redirectErrorStream(true)
            .start();
    assertThat(new String(nm.getInputStream().readAllBytes(), UTF_8).split("[\\s@]+"))
        .contains("malloc")
        .doesNotContain(
            "socket",
            "socketpair",
            "pthread_create",
            "clone",
            "fork",
            "posix_spawn",
            "posix_spawnp",
            "dlopen");
  }

  @Test
  void aPropertySetsTheBudgetOfTheProcess() throws Exception {
    assertThat(probe("-Dgyre.native.memory-budget-bytes=1k")).contains("MemoryBudgetException");
    assertThat(probe("-Dgyre.native.memory-budget-bytes=lots"))
        .contains("'lots' for 'gyre.native.memory-budget-bytes': use a number of bytes");
  }

  private Path unpack(String platform) throws IOException {
    String name = System.mapLibraryName("gyre_jni");
    try (InputStream library = Gyre.class.getResourceAsStream("native/" + platform + "/" + name)) {
      Files.copy(library, folder.resolve(name));
    }
    return folder.resolve(name);
  }

  @Test
  void theCpuPicksTheLibraryAndAPropertyOverridesIt() throws Exception {
    boolean bundled = Gyre.class.getResource("native/linux-x86-64-v3/libgyre_jni.so") != null;
    boolean tuned = bundled && Files.readString(Path.of("/proc/cpuinfo")).contains(" avx2 ");
    boolean overridden = "baseline".equals(System.getProperty("gyre.native.cpu"));
    assertThat(Gyre.nativeLibrary().endsWith("-v3")).isEqualTo(tuned && !overridden);
    assertThat(probe("-Dgyre.native.cpu=baseline")).endsWith("200 rows on " + baseline());
    assertThat(probe("-Dgyre.native.cpu=fast"))
        .contains("gyre.native.cpu: use auto, v3 or baseline");
  }

  @Test
  void anUnusableTempFolderNamesTheWaysOutAndBothWork() throws Exception {
    String broken = "-Djava.io.tmpdir=" + folder.resolve("absent");
    assertThat(probe(broken))
        .contains("UnsupportedFeatureException", "gyre.native.tmpdir", "gyre.native.library");
    assertThat(probe(broken, "-Dgyre.native.tmpdir=" + folder)).contains("200 rows");

    Path installed = unpack(baseline());
    assertThat(probe(broken, "-Dgyre.native.library=" + installed))
        .endsWith("200 rows on " + installed);
  }

  @Test
  void anUnsupportedPlatformOrAnUnloadableLibrarySaysSo() throws Exception {
    assertThat(probe("-Dos.arch=riscv64")).containsPattern("no native library for \\w+-riscv64");
    assertThat(probe("-Dgyre.native.library=" + folder.resolve("absent.so")))
        .contains("Cannot load Gyre's native library", "absent.so");
  }

  @Test
  void aLibraryOfAnotherVersionIsRefused() throws Exception {
    Path library = unpack(baseline());
    String bytes = Files.readString(library, ISO_8859_1);
    String other = Native.VERSION.replaceFirst("\\d", "9");
    Files.writeString(library, bytes.replace(Native.VERSION, other), ISO_8859_1);
    assertThat(probe("-Dgyre.native.library=" + library))
        .contains("UnsupportedFeatureException", "is " + other, "needs " + Native.VERSION);
    Files.writeString(library, bytes.replace("Native_version", "Native_unknown"), ISO_8859_1);
    assertThat(probe("-Dgyre.native.library=" + library))
        .contains("UnsupportedFeatureException", "older version", "gyre.native.library");
  }

  @Test
  void aBundledLibraryThatTheSystemRefusesNamesTheLibc() throws Exception {
    String platform = baseline().replaceFirst("-.*", "-other");
    Path natives = Files.createDirectories(folder.resolve("dev/gyre/native/" + platform));
    Files.write(natives.resolve(System.mapLibraryName("gyre_jni")), new byte[4096]);
    String path =
        String.join(File.pathSeparator, "" + JAR, "" + Path.of(PROBE.toURI()), "" + folder);
    assertThat(probe("-cp", path, "-Dos.arch=other"))
        .contains("UnsupportedFeatureException", "needs glibc on Linux, not musl");
  }

  @Test
  void aProgramThatOnlyReadsLoadsNoWriterClass() throws Exception {
    assertThat(probe("-verbose:class")).contains("dev.gyre.VortexWriter ");
    assertThat(probe("-verbose:class"))
        .contains("200 rows", "dev.gyre.Scan ")
        .doesNotContain("dev.gyre.VortexWriter", "dev.gyre.Write", "dev.gyre.ColumnBuilder");
  }

  @Test
  void twoChildLoadersInOneJvmBothWorkAndSetNoProperty() throws Exception {
    Properties before = (Properties) System.getProperties().clone();
    URL[] path = {JAR.toUri().toURL(), PROBE};
    try (URLClassLoader first = new URLClassLoader(path, ClassLoader.getPlatformClassLoader());
        URLClassLoader second = new URLClassLoader(path, ClassLoader.getPlatformClassLoader())) {
      for (ClassLoader loader : List.of(first, second, first)) {
        Class<?> probe = loader.loadClass(Probe.class.getName());
        assertThat(probe).isNotSameAs(Probe.class);
        assertThat(probe.getMethod("run", Path.class).invoke(null, folder.resolve("probe.vortex")))
            .isEqualTo("200 rows on " + Gyre.nativeLibrary());
      }
    }
    assertThat(System.getProperties()).isEqualTo(before);
  }

  @Test
  void theJarIsANamedModuleWithNoForeignPackage() throws IOException {
    assertThat(ModuleFinder.of(JAR).find("dev.gyre")).isPresent();
    try (JarFile jar = new JarFile(JAR.toFile())) {
      assertThat(jar.stream().filter(entry -> !entry.isDirectory()))
          .allMatch(entry -> entry.getName().matches("dev/gyre/.*|META-INF/.*|module-info.class"));
    }
  }
}
