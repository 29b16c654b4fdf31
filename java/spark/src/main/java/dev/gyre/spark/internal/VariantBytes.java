package dev.gyre.spark.internal;

/** The two halves of a variant value. */
@SuppressWarnings("ArrayRecordComponent") // Only passed on, never compared.
record VariantBytes(byte[] metadata, byte[] value) {}
