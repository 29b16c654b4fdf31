package dev.gyre.spark.internal.scan

/** How finely a file is worth cutting. */
private[gyre] object SplitSize {

  /** A default band with room to spare. Tasks that shared one would each ask for every column. */
  private val LeastRemoteBytes = 56L << 20

  /**
   * @param share
   *   the size that would give each core a split
   * @param most
   *   the size that the settings ask for
   */
  def of(location: String, share: Long, most: Long): Long = {
    val isLocal = location.startsWith("/") || location.startsWith("file:")
    share.max(if (isLocal) 1L else LeastRemoteBytes).min(most).max(1L)
  }
}
