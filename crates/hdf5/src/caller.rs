//! The interface through which a program uses HDF5.

use proftune_wire::record::Interface;

/// The interface through which a program uses HDF5, which decides how it can apply settings.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Caller {
    /// Or C++.
    #[default]
    C,
    H5py,
    NetCdf,
    Fortran,
    Java,
    /// One of HDF5's own, such as `h5repack`.
    Tool,
}

impl Caller {
    /// `c`, `h5py`, `netcdf`, `fortran`, `java` or `tool`.
    pub fn name(self) -> &'static str {
        ["c", "h5py", "netcdf", "fortran", "java", "tool"][self as usize]
    }

    pub(crate) fn of(interface: Interface) -> Self {
        match interface {
            Interface::C => Caller::C,
            Interface::H5py => Caller::H5py,
            Interface::NetCdf => Caller::NetCdf,
            Interface::Fortran => Caller::Fortran,
            Interface::Java => Caller::Java,
            Interface::Tool => Caller::Tool,
        }
    }
}
