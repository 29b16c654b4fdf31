package dev.gyre.iceberg.internal.hook;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.util.List;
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

  /** Defines the patched classes in order, or none of them if one has an unknown shape. */
  public static void applyAll(List<ClassPatch> patches) {
    List<byte[]> classes = patches.stream().map(ClassPatch::rewritten).toList();
    for (int i = 0; i < patches.size(); i++) {
      patches.get(i).define(classes.get(i));
    }
  }

  private byte[] rewritten() {
    try {
      ClassNode node = read(target, loadNeighbour().getClassLoader());
      rewrite.accept(node);
      int access = Opcodes.ACC_PRIVATE | Opcodes.ACC_STATIC | Opcodes.ACC_SYNTHETIC;
      node.fields.add(new FieldNode(access, MARKER, "Z", null, null));
      ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
      node.accept(writer);
      return writer.toByteArray();
    } catch (UnknownShapeException e) {
      throw new IllegalStateException(
          "Gyre does not know this version of Iceberg: "
              + e.getMessage()
              + ". Use Iceberg 1.11.0 or 1.12.0, or a version of Gyre that supports yours.",
          e);
    }
  }

  private void define(byte[] bytes) {
    try {
      MethodHandles.privateLookupIn(loadNeighbour(), MethodHandles.lookup()).defineClass(bytes);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(
          "Gyre cannot add Vortex to an Iceberg that is on the module path or closed to it."
              + " Put Iceberg on the class path.",
          e);
    } catch (VerifyError | NoClassDefFoundError e) {
      throw new IllegalStateException(
          "Gyre cannot link its copy of " + target + ". Check Iceberg's version and dependencies.",
          e);
    } catch (LinkageError alreadyDefined) {
      requirePatched(alreadyDefined);
    }
  }

  private void requirePatched(LinkageError alreadyDefined) {
    try {
      var unused = Class.forName(target, false, LOADER).getDeclaredField(MARKER);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(
          "Gyre came too late to add Vortex to Iceberg: "
              + target
              + " is already loaded. Call GyreIceberg.install() before anything uses Iceberg (in"
              + " Spark, set spark.plugins=dev.gyre.spark.GyrePlugin and start the session first),"
              + " or start the JVM with Gyre's jar as a -javaagent.",
          alreadyDefined);
    }
  }

  private Class<?> loadNeighbour() {
    try {
      return Class.forName(neighbour, false, LOADER);
    } catch (ClassNotFoundException e) {
      throw new UnknownShapeException("it has no class " + neighbour);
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
