package dev.gyre.iceberg;

import org.junit.jupiter.api.Tag;

/** The same on files of 115 MB: three bands, and one row group of Parquet's. */
@Tag("soak")
class LargeObjectStoreTest extends ObjectStoreTest {}
