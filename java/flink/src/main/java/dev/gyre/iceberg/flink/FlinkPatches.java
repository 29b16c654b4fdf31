package dev.gyre.iceberg.flink;

import dev.gyre.iceberg.internal.hook.ClassPatch;
import dev.gyre.iceberg.internal.hook.Graft;
import dev.gyre.iceberg.internal.hook.UnknownShapeException;
import java.util.List;
import java.util.function.Consumer;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** What Gyre changes in Iceberg's Flink runtime. */
final class FlinkPatches {
  /** Parts a name mapping, whose JSON cannot hold it, from the table. The compiler inlines it. */
  static final char BEFORE_TABLE = '\0';

  private static final String ROOT = "org.apache.iceberg.flink.";
  private static final String IN_SOURCE_PACKAGE = "source.FileScanTaskReader";

  private FlinkPatches() {}

  static List<ClassPatch> all() {
    if (!ClassPatch.isVisible(ROOT + "TableLoader")) {
      throw new IllegalStateException(
          "Gyre's class loader cannot see Iceberg's Flink runtime. Put iceberg-flink-runtime-2.1"
              + " beside Gyre's jar, in Flink's lib folder.");
    }
    return List.of(
        patch("sink.SinkUtil", "sink.TaskWriterFactory", new Graft(SinkUtilTemplate.class)),
        patch("FlinkReadConf", "TableLoader", new Graft(ReadConfTemplate.class)),
        patch(
            "source.RowDataFileScanTaskReader",
            IN_SOURCE_PACKAGE,
            new Graft(TaskReaderTemplate.class)),
        patch("source.RowDataRewriter", IN_SOURCE_PACKAGE, FlinkPatches::sendTableWithMapping),
        patch(
            "maintenance.operator.DataFileRewriteRunner",
            "maintenance.operator.TableChange",
            FlinkPatches::sendTableWithMapping));
  }

  private static ClassPatch patch(String target, String neighbour, Consumer<ClassNode> rewrite) {
    return new ClassPatch(ROOT + target, ROOT + neighbour, rewrite);
  }

  /**
   * Compaction takes the name mapping by {@code propertyAsString(table.properties(), key, null)}.
   * This passes the result and the table through {@link ReadConfTemplate#withTable}.
   */
  private static void sendTableWithMapping(ClassNode rewriter) {
    for (MethodNode method : rewriter.methods) {
      AbstractInsnNode[] code = method.instructions.toArray();
      for (int i = 3; i < code.length; i++) {
        if (isCall(code[i - 3], "properties")
            && code[i - 1].getOpcode() == Opcodes.ACONST_NULL
            && isCall(code[i], "propertyAsString")) {
          method.instructions.insertBefore(code[i - 3], new InsnNode(Opcodes.DUP));
          method.instructions.insert(
              code[i],
              new MethodInsnNode(
                  Opcodes.INVOKESTATIC,
                  "org/apache/iceberg/flink/FlinkReadConf",
                  "withTable",
                  "(Lorg/apache/iceberg/Table;Ljava/lang/String;)Ljava/lang/String;"));
          return;
        }
      }
    }
    throw new UnknownShapeException(rewriter.name + " does not read the name mapping");
  }

  private static boolean isCall(AbstractInsnNode instruction, String name) {
    return instruction instanceof MethodInsnNode call && call.name.equals(name);
  }
}
