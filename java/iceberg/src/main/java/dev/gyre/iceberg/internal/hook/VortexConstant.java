package dev.gyre.iceberg.internal.hook;

import static org.objectweb.asm.Opcodes.AASTORE;
import static org.objectweb.asm.Opcodes.ACC_ENUM;
import static org.objectweb.asm.Opcodes.ACC_FINAL;
import static org.objectweb.asm.Opcodes.ACC_PUBLIC;
import static org.objectweb.asm.Opcodes.ACC_STATIC;
import static org.objectweb.asm.Opcodes.ANEWARRAY;
import static org.objectweb.asm.Opcodes.ARETURN;
import static org.objectweb.asm.Opcodes.DUP;
import static org.objectweb.asm.Opcodes.GETSTATIC;
import static org.objectweb.asm.Opcodes.ICONST_1;
import static org.objectweb.asm.Opcodes.INVOKESPECIAL;
import static org.objectweb.asm.Opcodes.NEW;
import static org.objectweb.asm.Opcodes.PUTSTATIC;

import java.util.List;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.FieldNode;
import org.objectweb.asm.tree.MethodNode;

/** Adds {@code VORTEX("vortex", splittable)} to the end of Iceberg's {@code FileFormat} enum. */
final class VortexConstant {
  private static final String NAME = "VORTEX";

  /** Name, ordinal, file extension, splittable. */
  private static final String CONSTRUCTOR = "(Ljava/lang/String;ILjava/lang/String;Z)V";

  private VortexConstant() {}

  static boolean isIn(ClassNode format) {
    return constants(format).contains(NAME);
  }

  static void addTo(ClassNode format) {
    String type = "L" + format.name + ";";
    Graft.require(format, "<init>", CONSTRUCTOR);
    MethodNode initializer = Graft.require(format, "<clinit>", "()V");
    MethodNode values = Graft.require(format, "$values", "()[" + type);

    MethodNode create = new MethodNode();
    create.visitTypeInsn(NEW, format.name);
    create.visitInsn(DUP);
    create.visitLdcInsn(NAME);
    create.visitLdcInsn(constants(format).size());
    create.visitLdcInsn("vortex");
    create.visitInsn(ICONST_1);
    create.visitMethodInsn(INVOKESPECIAL, format.name, "<init>", CONSTRUCTOR, false);
    create.visitFieldInsn(PUTSTATIC, format.name, NAME, type);
    initializer.instructions.insert(create.instructions);
    format.fields.add(
        new FieldNode(ACC_PUBLIC | ACC_STATIC | ACC_FINAL | ACC_ENUM, NAME, type, null, null));

    List<String> constants = constants(format);
    values.instructions.clear();
    values.visitLdcInsn(constants.size());
    values.visitTypeInsn(ANEWARRAY, format.name);
    for (int ordinal = 0; ordinal < constants.size(); ordinal++) {
      values.visitInsn(DUP);
      values.visitLdcInsn(ordinal);
      values.visitFieldInsn(GETSTATIC, format.name, constants.get(ordinal), type);
      values.visitInsn(AASTORE);
    }
    values.visitInsn(ARETURN);
  }

  private static List<String> constants(ClassNode format) {
    return format.fields.stream().filter(f -> (f.access & ACC_ENUM) != 0).map(f -> f.name).toList();
  }
}
