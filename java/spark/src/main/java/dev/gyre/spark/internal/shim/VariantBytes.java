package dev.gyre.spark.internal.shim;

/** The two halves of a variant value. */
@SuppressWarnings("ArrayRecordComponent") // Only passed on, never compared.
public record VariantBytes(byte[] metadata, byte[] value) {}
