//! What stands between a site and HDF5, which decides the terms of a cure.

use super::log::Log;
use super::sources::file_name;
use proftune_wire::calls::Site;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Binding {
    /// Or C++.
    #[default]
    C,
    Fortran,
    Java,
    H5py,
    PyTables,
    Pandas,
    NetCdf4,
    /// Through netCDF4.
    Xarray,
    XarrayH5netcdf,
    NetCdfC,
    NetCdfFortran,
    Nccopy,
    Nco,
    Cdo,
    /// One of HDF5's own, such as `h5repack`.
    Tool,
}

const NCO: [&str; 12] =
    ["ncap2", "ncatted", "ncbo", "ncdiff", "ncea", "ncecat", "nces", "ncflint", "ncks", "ncpdq", "ncra", "ncrcat"];
const TOOLS: [&str; 6] = ["h5copy", "h5diff", "h5dump", "h5ls", "h5repack", "h5stat"];

impl Binding {
    pub fn of(site: &Site, log: &Log) -> Binding {
        use Binding::*;
        let objects = || site.frames.iter().map(|&[object, _]| &log.objects[object as usize].path[..]);
        let has = |part: &str| objects().any(|path| memchr::memmem::find(path, part.as_bytes()).is_some());
        let packages = site.script.as_ref().map(|script| &script.packages[..]).unwrap_or_default();
        let uses = |package: &str| packages.split(|&byte| byte == b' ').any(|used| used == package.as_bytes());
        let program = String::from_utf8_lossy(file_name(&log.program));
        let is_python = site.script.is_some() || has("/netCDF4/");
        let signs = [
            (Pandas, uses("pandas") && has("/tables/")),
            (PyTables, has("/tables/")),
            (XarrayH5netcdf, uses("xarray") && has("/h5py/")),
            (H5py, has("/h5py/")),
            (Xarray, uses("xarray")),
            (NetCdf4, is_python && has("/libnetcdf")),
            (Nccopy, program == "nccopy"),
            (Nco, NCO.contains(&&*program)),
            (Cdo, program == "cdo"),
            (Tool, TOOLS.contains(&program.trim_end_matches("-shared"))),
            (NetCdfFortran, has("/libnetcdff")),
            (NetCdfC, has("/libnetcdf")),
            (Fortran, has("_fortran.so") || has("_f90cstub")),
            (Java, has("hdf5_java") || has("/libjni")),
        ];
        signs.into_iter().find_map(|(binding, is_it)| is_it.then_some(binding)).unwrap_or_default()
    }

    pub fn name(self) -> &'static str {
        use Binding::*;
        match self {
            C => "c",
            Fortran => "fortran",
            Java => "java",
            H5py => "h5py",
            PyTables => "pytables",
            Pandas => "pandas",
            NetCdf4 => "netcdf4",
            Xarray | XarrayH5netcdf => "xarray",
            NetCdfC | NetCdfFortran => "netcdf",
            Nccopy => "nccopy",
            Nco => "nco",
            Cdo => "cdo",
            Tool => "tool",
        }
    }

    /// Whether it does enough work of its own that the short gaps between HDF5's calls are mostly that.
    pub fn is_heavy(self) -> bool {
        !matches!(self, Binding::C | Binding::Fortran)
    }

    /// Whether settings can be emitted as code for it.
    pub fn has_emitted_code(self) -> bool {
        matches!(self, Binding::C | Binding::Fortran | Binding::Java | Binding::H5py)
    }

    pub fn is_netcdf(self) -> bool {
        use Binding::*;
        matches!(self, NetCdf4 | Xarray | XarrayH5netcdf | NetCdfC | NetCdfFortran | Nccopy | Nco | Cdo)
    }

    /// Whether it is a finished program, whose user has no line to change.
    pub fn is_tool(self) -> bool {
        matches!(self, Binding::Nccopy | Binding::Nco | Binding::Cdo | Binding::Tool)
    }
}
