package dev.gyre.iceberg.internal.hook;

import java.util.Optional;
import java.util.function.Consumer;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.commons.ClassRemapper;
import org.objectweb.asm.commons.GeneratorAdapter;
import org.objectweb.asm.commons.SimpleRemapper;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * Copies the methods of a template into an Iceberg class, so that patches are written in Java.
 *
 * <p>A template is never run. Its members mean:
 *
 * <ul>
 *   <li>a field {@code new$f}: it is added;
 *   <li>any other field: the target must have it;
 *   <li>a native method {@code stock$m}: the target must have {@code m}, which takes this name, so
 *       that the template's own {@code m} can replace and call it;
 *   <li>a static method {@code via$m}: the target must call another class's static {@code m}, and
 *       calls this one in its place. An extra last parameter of the template's type gets the
 *       caller;
 *   <li>a method {@code after$init}: it ends the target's constructor of the same parameters;
 *   <li>a private native method: the target must have it;
 *   <li>any other native method: the target inherits it;
 *   <li>a method with code: it is copied. It may name no class of Gyre but the template, because
 *       Iceberg's class loader may be unable to see Gyre.
 * </ul>
 */
public final class Graft implements Consumer<ClassNode> {
  private static final String STOCK = "stock$";
  private static final String VIA = "via$";
  private static final String NEW = "new$";
  private static final String AFTER_INIT = "after$init";

  private final Class<?> template;

  public Graft(Class<?> template) {
    this.template = template;
  }

  @Override
  public void accept(ClassNode target) {
    ClassNode source = ClassPatch.read(template.getName(), template.getClassLoader());
    ClassNode graft = new ClassNode();
    source.accept(new ClassRemapper(graft, new SimpleRemapper(source.name, target.name)));

    for (FieldNode field : graft.fields) {
      if (field.name.startsWith(NEW)) {
        target.fields.add(field);
      } else {
        requireField(target, field);
      }
    }
    for (MethodNode method : graft.methods) {
      if (method.name.startsWith(STOCK)) {
        require(target, method.name.substring(STOCK.length()), method.desc).name = method.name;
      } else if (method.name.startsWith(VIA)) {
        redirect(target, method);
      } else if (method.name.equals(AFTER_INIT)) {
        callAtEnd(target, require(target, "<init>", method.desc), method);
      } else if (method.access == (Opcodes.ACC_PRIVATE | Opcodes.ACC_NATIVE)) {
        require(target, method.name, method.desc);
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
    String descriptor = replacement.desc.replace("L" + target.name + ";)", ")");
    boolean takesCaller = !descriptor.equals(replacement.desc);
    boolean found = false;
    for (MethodNode method : target.methods) {
      for (AbstractInsnNode instruction : method.instructions) {
        if (instruction instanceof MethodInsnNode call
            && call.getOpcode() == Opcodes.INVOKESTATIC
            && call.name.equals(name)
            && call.desc.equals(descriptor)) {
          if (takesCaller) {
            if ((method.access & Opcodes.ACC_STATIC) != 0) {
              throw missing(target, "instance at its call of " + name);
            }
            method.instructions.insertBefore(call, new VarInsnNode(Opcodes.ALOAD, 0));
          }
          call.desc = replacement.desc;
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

  /** Passes a method's own arguments to another one before each of its returns. */
  private static void callAtEnd(ClassNode target, MethodNode caller, MethodNode called) {
    for (AbstractInsnNode instruction : caller.instructions.toArray()) {
      if (instruction.getOpcode() == Opcodes.RETURN) {
        MethodNode call = new MethodNode();
        GeneratorAdapter code = new GeneratorAdapter(call, caller.access, caller.name, caller.desc);
        code.loadThis();
        code.loadArgs();
        code.visitMethodInsn(Opcodes.INVOKEVIRTUAL, target.name, called.name, called.desc, false);
        caller.instructions.insertBefore(instruction, call.instructions);
      }
    }
  }

  static MethodNode require(ClassNode node, String name, String descriptor) {
    return find(node, name, descriptor)
        .orElseThrow(() -> missing(node, "method " + name + descriptor));
  }

  private static Optional<MethodNode> find(ClassNode node, String name, String descriptor) {
    return node.methods.stream()
        .filter(method -> method.name.equals(name) && method.desc.equals(descriptor))
        .findFirst();
  }

  private static UnknownShapeException missing(ClassNode node, String what) {
    return new UnknownShapeException(node.name.replace('/', '.') + " has no " + what);
  }
}
