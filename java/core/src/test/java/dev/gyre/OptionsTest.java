package dev.gyre;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.gyre.internal.Options;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OptionsTest {
  @ParameterizedTest
  @CsvSource({
    "1, 1",
    "' 100b ', 100",
    "512k, 524288",
    "64m, 67108864",
    "64 MB, 67108864",
    "3GiB, 3221225472",
    "2t, 2199023255552",
    "9223372036854775807, 9223372036854775807"
  })
  void aSizeMayHaveAUnit(String text, long bytes) {
    assertThat(Options.MEMORY_BUDGET.parse("key", text)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "0", "0m", "-1", "1.5g", "m", "1x", "8388608t", "9223372036854775808"})
  void aBadSizeNamesItsKeyAndTheChoices(String text) {
    assertThatThrownBy(() -> Options.MEMORY_BUDGET.parse("my.key", text))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContainingAll("'" + text + "' for 'my.key'", "such as 512k");
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "1k", "2147483648", "4294967297"})
  void aCountHasNoUnitAndFitsAnInt(String text) {
    assertThatThrownBy(() -> Options.BATCH_ROWS.parse("rows", text))
        .hasMessageContaining("from 1 to 2147483647");
  }
}
