package dev.gyre.iceberg.internal.hook;

import dev.gyre.iceberg.internal.IcebergVersion;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.util.function.Consumer;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldNode;

/**
 * A change to one Iceberg class, made by defining a rewritten copy before Iceberg loads its own.
 *
 * @param target the class to change, by name, since a class literal would load it
 * @param neighbour a class of the same package and jar, which lends the right to define the target
 * @param rewrite changes the class, or throws {@link UnknownShapeException}
 */
public record ClassPatch(String target, String neighbour, Consumer<ClassNode> rewrite) {
  /** Lets a second copy of Gyre, in another class loader, see that the work is done. */
  private static final String MARKER = "gyre$patched";

  private static final ClassLoader LOADER = ClassPatch.class.getClassLoader();

  /** Whether Gyre's class loader can see a class. Does not load it. */
  public static boolean isVisible(String className) {
    return LOADER.getResource(resource(className)) != null;
  }

  /**
   * Whether the patch has yet to go in.
   *
   * @throws IllegalStateException if it is too late
   */
  boolean isNeeded() {
    if (!isLoaded()) {
      return true;
    }
    requirePatched();
    return false;
  }

  /**
   * Only a class loader itself may ask what it has loaded. So this defines a class of the target's
   * name that extends itself, which always fails: as circular, unless the name is taken.
   */
  private boolean isLoaded() {
    String name = target.replace('.', '/');
    ClassWriter circular = new ClassWriter(0);
    circular.visit(Opcodes.V17, Opcodes.ACC_SUPER, name, null, name, null);
    try {
      defineBesideNeighbour(circular.toByteArray());
    } catch (LinkageError e) {
      return !(e instanceof ClassCircularityError);
    }
    throw new AssertionError("The JVM accepted a class that extends itself");
  }

  byte[] rewritten() {
    try {
      ClassNode node = read(target, loadNeighbour().getClassLoader());
      rewrite.accept(node);
      int access = Opcodes.ACC_PRIVATE | Opcodes.ACC_STATIC | Opcodes.ACC_SYNTHETIC;
      node.fields.add(new FieldNode(access, MARKER, "Z", null, null));
      ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
      node.accept(writer);
      return writer.toByteArray();
    } catch (UnknownShapeException e) {
      throw unknownVersion(e);
    }
  }

  private static IllegalStateException unknownVersion(UnknownShapeException cause) {
    return new IllegalStateException(
        "Gyre does not know this version of Iceberg: %s. Use Iceberg %s, or a version of Gyre that supports yours."
            .formatted(cause.getMessage(), String.join(" or ", IcebergVersion.TESTED)),
        cause);
  }

  void define(byte[] bytes) {
    try {
      defineBesideNeighbour(bytes);
    } catch (VerifyError | NoClassDefFoundError e) {
      throw new IllegalStateException(
          "Gyre cannot link its copy of " + target + ". Check Iceberg's version and dependencies.",
          e);
    } catch (LinkageError definedMeanwhile) {
      requirePatched();
    }
  }

  private void defineBesideNeighbour(byte[] bytes) {
    try {
      MethodHandles.privateLookupIn(loadNeighbour(), MethodHandles.lookup()).defineClass(bytes);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(
          "Gyre cannot add Vortex to an Iceberg that is on the module path or closed to it."
              + " Put Iceberg on the class path.",
          e);
    }
  }

  private void requirePatched() {
    try {
      var unused = Class.forName(target, false, LOADER).getDeclaredField(MARKER);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(
          "Gyre came too late to add Vortex to Iceberg: "
              + target
              + " is already loaded. Call GyreIceberg.install() before anything uses Iceberg (in"
              + " Spark, set spark.plugins=dev.gyre.spark.GyrePlugin and start the session first),"
              + " or start the JVM with Gyre's jar as a -javaagent.",
          e);
    }
  }

  private Class<?> loadNeighbour() {
    try {
      return Class.forName(neighbour, false, LOADER);
    } catch (ClassNotFoundException e) {
      throw unknownVersion(new UnknownShapeException("it has no class " + neighbour));
    }
  }

  static ClassNode read(String className, ClassLoader loader) {
    try (InputStream in = loader.getResourceAsStream(resource(className))) {
      if (in == null) {
        throw new UnknownShapeException("it has no class " + className);
      }
      ClassNode node = new ClassNode();
      new ClassReader(in).accept(node, 0);
      return node;
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot read the class file of " + className, e);
    }
  }

  private static String resource(String className) {
    return className.replace('.', '/') + ".class";
  }
}
