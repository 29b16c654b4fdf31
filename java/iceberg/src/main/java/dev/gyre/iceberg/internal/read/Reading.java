package dev.gyre.iceberg.internal.read;

import dev.gyre.iceberg.internal.schema.ValueForm;

/**
 * How an engine's objects come out of a scan.
 *
 * @param inBatches whether an object is a batch of rows
 * @param keepsDictionaries whether the decoder gains from strings that are dictionary codes
 */
public record Reading<D>(
    boolean inBatches, boolean keepsDictionaries, ValueForm form, Decoder.Factory<D> decoders) {}
