/* Included first, this makes a program use the asynchronous form of each dataset call, where its HDF5 has those. */
#include <hdf5.h>

#if H5_VERSION_GE(1, 14, 0)
#define H5Dcreate2(...) H5Dcreate_async(__VA_ARGS__, H5ES_NONE)
#define H5Dopen2(...) H5Oopen_async(__VA_ARGS__, H5ES_NONE)
#define H5Dread(...) H5Dread_async(__VA_ARGS__, H5ES_NONE)
#define H5Dwrite(...) H5Dwrite_async(__VA_ARGS__, H5ES_NONE)
#define H5Dset_extent(...) H5Dset_extent_async(__VA_ARGS__, H5ES_NONE)
#define H5Dclose(...) H5Oclose_async(__VA_ARGS__, H5ES_NONE)
#endif
