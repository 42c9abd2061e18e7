package org.proftune;

import org.proftune.c.proftune_chunk_counts;

/**
 * The raw data that moved between the file and the chunk caches. Sizes are before compression.
 *
 * @param firstReads the chunks that were read at all: the fewest reads that any cache could make
 */
public record ChunkCounts(long reads, long firstReads, long writes, long bytesRead, long bytesWritten) {
    static ChunkCounts of(proftune_chunk_counts c) {
        return new ChunkCounts(c.reads(), c.first_reads(), c.writes(), c.bytes_read(), c.bytes_written());
    }
}
