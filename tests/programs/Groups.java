import static hdf.hdf5lib.HDF5Constants.H5F_ACC_TRUNC;
import static hdf.hdf5lib.HDF5Constants.H5P_DEFAULT;

import hdf.hdf5lib.H5;

/** Makes groups with HDF5's Java interface. Usage: Groups FILE */
public final class Groups {
    public static void main(String[] arguments) throws Exception {
        long file = H5.H5Fcreate(arguments[0], H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT);
        for (int i = 0; i < 500; i++) {
            H5.H5Gclose(H5.H5Gcreate(file, "g" + i, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
        }
        H5.H5Fclose(file);
    }
}
