package dev.gyre.iceberg.flink;

import static org.assertj.core.api.Assertions.assertThat;

import dev.gyre.iceberg.internal.hook.ClassPatch;
import java.lang.reflect.Field;
import org.junit.jupiter.api.Test;

class FlinkPatchesTest {
  /** The JVM verifies a class only at its first use, which for some no job here makes. */
  @Test
  void everyPatchedClassLinks() throws ClassNotFoundException {
    for (ClassPatch patch : FlinkPatches.all()) {
      assertThat(Class.forName(patch.target()).getDeclaredFields())
          .extracting(Field::getName)
          .contains("gyre$patched");
    }
  }
}
