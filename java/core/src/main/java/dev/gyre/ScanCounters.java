package dev.gyre;

/**
 * What a scan has done so far.
 *
 * @param requests reads of the file
 * @param bytesRead bytes of those reads
 * @param zonesPruned zones that statistics showed to hold no matching row
 * @param rowsDecoded rows that were not pruned, and so were tested or handed over
 * @param peakNativeBytes the most native memory that was reserved at one time
 */
public record ScanCounters(
    long requests, long bytesRead, long zonesPruned, long rowsDecoded, long peakNativeBytes) {}
