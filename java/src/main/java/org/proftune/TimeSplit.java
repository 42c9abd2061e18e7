package org.proftune;

import org.proftune.c.proftune_time_split;

/**
 * Seconds, by where they were spent.
 *
 * @param codec in filters, such as compression
 * @param storage in the system's calls that open, read and write files
 * @param library in the rest of HDF5
 * @param outside in the program, and in bindings such as h5py and netCDF
 */
public record TimeSplit(double codec, double storage, double library, double outside) {
    static TimeSplit of(proftune_time_split c) {
        return new TimeSplit(c.codec(), c.storage(), c.library(), c.outside());
    }

    /** All but {@code outside}. */
    public double inHdf5() { return codec + storage + library; }

    public double total() { return inHdf5() + outside; }
}
