import static org.bytedeco.hdf5.global.hdf5.*;

import org.bytedeco.hdf5.H5AC_cache_config_t;
import org.proftune.CacheConfigs;
import org.proftune.Recording;
import org.proftune.Tuning;
import org.proftune.c.CacheConfig;

/** Tunes a recording, and sets the result on the real HDF5. Run: mvn -q compile exec:exec -Dinput=RECORDING */
public final class TuneAndApply {
    public static void main(String[] arguments) {
        H5open();
        long fapl = H5Pcreate(H5P_CLS_FILE_ACCESS_ID_g());
        CacheConfig config;
        try (Recording recording = Recording.open(arguments[0]); Tuning tuning = recording.tune()) {
            config = tuning.recommended().config();
            check(H5Pset_mdc_config(fapl, new H5AC_cache_config_t(config)));
        }

        H5AC_cache_config_t inForce = new H5AC_cache_config_t().version(H5AC__CURR_CACHE_CONFIG_VERSION);
        check(H5Pget_mdc_config(fapl, inForce));
        if (!CacheConfigs.toJson(inForce).equals(CacheConfigs.toJson(config))) {
            throw new IllegalStateException("HDF5 holds another configuration");
        }
        System.out.println("HDF5 holds the same 30 fields, with max_size " + inForce.max_size());
        check(H5Pclose(fapl));
    }

    private static void check(int status) {
        if (status < 0) {
            throw new IllegalStateException("a call to HDF5 failed");
        }
    }
}
