package dev.gyre.iceberg.internal.hook;

import java.util.Optional;
import java.util.function.Consumer;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.SimpleRemapper;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Copies the methods of a template into an Iceberg class, so that patches are written in Java.
 *
 * <p>A template is never run. Its members mean:
 *
 * <ul>
 *   <li>a field: the target must have it;
 *   <li>a native method {@code stock$m}: the target must have {@code m}, which takes this name, so
 *       that the template's own {@code m} can replace and call it;
 *   <li>a static method {@code via$m}: the target must call another class's static {@code m}, and
 *       calls this one in its place;
 *   <li>any other native method: the target inherits it;
 *   <li>a method with code: it is copied. It may name no class of Gyre but the template, because
 *       Iceberg's class loader may be unable to see Gyre.
 * </ul>
 */
public final class Graft implements Consumer<ClassNode> {
  private static final String STOCK = "stock$";
  private static final String VIA = "via$";

  private final Class<?> template;

  public Graft(Class<?> template) {
    this.template = template;
  }

  @Override
  public void accept(ClassNode target) {
    ClassNode source = ClassPatch.read(template.getName(), template.getClassLoader());
    ClassNode graft = new ClassNode();
    source.accept(new ClassRemapper(graft, new SimpleRemapper(source.name, target.name)));

    graft.fields.forEach(field -> requireField(target, field));
    for (MethodNode method : graft.methods) {
      if (method.name.startsWith(STOCK)) {
        String name = method.name.substring(STOCK.length());
        find(target, name, method.desc).orElseThrow(() -> missing(target, "method " + name)).name =
            method.name;
      } else if (method.name.startsWith(VIA)) {
        redirect(target, method);
      }
    }
    for (MethodNode method : graft.methods) {
      if ((method.access & Opcodes.ACC_NATIVE) == 0 && !method.name.equals("<init>")) {
        if (find(target, method.name, method.desc).isPresent()) {
          throw new UnknownShapeException(target.name + " already has a method " + method.name);
        }
        target.methods.add(method);
      }
    }
  }

  private static void requireField(ClassNode target, FieldNode field) {
    if (target.fields.stream()
        .noneMatch(f -> f.name.equals(field.name) && f.desc.equals(field.desc))) {
      throw missing(target, "field " + field.name);
    }
  }

  private static void redirect(ClassNode target, MethodNode replacement) {
    String name = replacement.name.substring(VIA.length());
    boolean found = false;
    for (MethodNode method : target.methods) {
      for (AbstractInsnNode instruction : method.instructions) {
        if (instruction instanceof MethodInsnNode call
            && call.getOpcode() == Opcodes.INVOKESTATIC
            && call.name.equals(name)
            && call.desc.equals(replacement.desc)) {
          call.owner = target.name;
          call.name = replacement.name;
          found = true;
        }
      }
    }
    if (!found) {
      throw missing(target, "call of " + name);
    }
  }

  static Optional<MethodNode> find(ClassNode node, String name, String descriptor) {
    return node.methods.stream()
        .filter(method -> method.name.equals(name) && method.desc.equals(descriptor))
        .findFirst();
  }

  static UnknownShapeException missing(ClassNode node, String what) {
    return new UnknownShapeException(node.name.replace('/', '.') + " has no " + what);
  }
}
