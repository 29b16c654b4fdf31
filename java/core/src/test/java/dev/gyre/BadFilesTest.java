package dev.gyre;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayOutputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BadFilesTest {
  @TempDir Path folder;

  @Test
  void aFileThatIsNotVortexIsCorruptAndNamed() throws IOException {
    for (String content : List.of("", "id,name\n1,x\n", "PAR1" + "\0".repeat(100) + "PAR1")) {
      Path path = Files.writeString(folder.resolve("table.vortex"), content);
      assertThatThrownBy(() -> VortexFile.open(path))
          .isInstanceOf(CorruptFileException.class)
          .hasMessageContaining("table.vortex");
      BytesReader reader = new BytesReader(content.getBytes(UTF_8), 4);
      assertThatThrownBy(() -> VortexFile.open(reader))
          .isInstanceOf(CorruptFileException.class)
          .hasMessageContaining(reader.name());
      assertThat(reader.closes).hasValue(1);
    }
  }

  @Test
  void aMissingFileAndAFolderSaySo() {
    assertThatThrownBy(() -> VortexFile.open(folder.resolve("absent.vortex")))
        .isInstanceOf(FileNotFoundException.class)
        .hasMessageContaining("absent.vortex");
    assertThatThrownBy(() -> VortexFile.open(folder)).hasMessageContaining("not a regular file");
  }

  @Test
  void anUnknownEncodingIsNamedAndSparesTheOtherColumns() throws IOException {
    String original = new String(Samples.file(), ISO_8859_1);
    assertThat(original).contains("vortex.sequence");
    byte[] renamed = original.replace("vortex.sequence", "vortex.tomorrow").getBytes(ISO_8859_1);
    OpenOptions unchecked = OpenOptions.builder().verifyChecksums(false).build();

    try (VortexFile file = VortexFile.open(renamed, unchecked)) {
      assertThatThrownBy(() -> file.take(Projection.of("id"), 5))
          .isInstanceOf(UnsupportedFeatureException.class)
          .hasMessageContaining("vortex.tomorrow");
      assertThat(file.take(Projection.of("noise"), 5).row(0)).containsExactly(Samples.noise(5));
    }
  }

  @Test
  void damageGivesTheTrueRowsOrATypedError() throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    Samples.write(bytes, 300);
    Random random = new Random(3);
    int refused = 0;
    for (int round = 0; round < 1000; round++) {
      byte[] damaged = bytes.toByteArray();
      if (round % 10 == 0) {
        damaged = Arrays.copyOf(damaged, random.nextInt(damaged.length));
      } else {
        damaged[random.nextInt(damaged.length)] ^= (byte) (1 << random.nextInt(8));
      }
      try (VortexFile file = VortexFile.open(damaged)) {
        assertThat(Samples.ids(file, ScanOptions.builder())).isEqualTo(Samples.range(0, 300));
      } catch (CorruptFileException | UnsupportedFeatureException e) {
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(500);
  }

  @Test
  void aFileTruncatedDuringAScanIsAnError() throws IOException {
    Path path = Files.write(folder.resolve("shrinking.vortex"), Samples.file());
    try (VortexFile file = VortexFile.open(path);
        FileChannel channel = FileChannel.open(path, StandardOpenOption.WRITE)) {
      channel.truncate(1000);
      assertThatThrownBy(() -> Samples.ids(file, ScanOptions.builder()))
          .isInstanceOfAny(IOException.class, CorruptFileException.class)
          .hasMessageContaining("shrinking.vortex");
    }
  }
}
