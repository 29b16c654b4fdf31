package dev.gyre;

import java.util.List;

/**
 * A node of the tree that says how a file's rows and columns are cut into segments.
 *
 * @param name what the node is to its parent, such as a field's name
 * @param id the kind of layout, such as {@code vortex.chunked}
 * @param rowCount the rows that the node holds
 * @param segmentBytes the size of the node's own segments, without its children's
 * @param children the nodes below it
 */
public record Layout(
    String name, String id, long rowCount, long segmentBytes, List<Layout> children) {
  public Layout {
    children = List.copyOf(children);
  }
}
