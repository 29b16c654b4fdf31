package dev.gyre;

import dev.gyre.internal.ArrowBridge;
import java.io.IOException;

/** Found by name in {@link ArrowBridge#load()}. */
final class NativeArrowBridge implements ArrowBridge {
  NativeArrowBridge() {
    NativeLoader.load();
  }

  @Override
  public boolean hasPositions(Scan scan) {
    return scan.batch().hasPositions;
  }

  @Override
  public void exportSchema(Scan scan, long schema) {
    scan.handle.run(handle -> Native.exportArrowSchema(handle, schema));
  }

  @Override
  public boolean exportNext(Scan scan, long array) throws IOException {
    return scan.advance(handle -> Native.nextArrow(handle, array));
  }

  @Override
  public void renewBudget(Scan scan, long bytes) {
    scan.handle.run(handle -> Native.renewBudget(handle, bytes));
  }

  @Override
  public DType importSchema(long schema) {
    return new Wire.In(Native.importArrowSchema(schema)).type();
  }

  @Override
  public void write(VortexWriter writer, long schema, long array) throws IOException {
    writer.append(handle -> Native.writeArrow(handle, schema, array));
  }
}
