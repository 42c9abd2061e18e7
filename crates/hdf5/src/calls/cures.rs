//! Each cure as its caller would write it. No name from the user's files goes into these.

use super::binding::Binding::{self, *};
use proftune_base::mention;
use proftune_wire::calls::{DEFLATE, Datatype, FLETCHER32, Filter, SHUFFLE};
use proftune_wire::worker::Storage;

fn listed(lengths: impl Iterator<Item = u64>, separator: &str) -> String {
    Vec::from_iter(lengths.map(|length| length.to_string())).join(separator)
}

impl Binding {
    /// The call or the flag that sets the chunk cache.
    pub fn chunk_cache(self, bytes: u64, slots: u64) -> String {
        match self {
            C => format!("H5Pset_chunk_cache(dapl, {slots}, {bytes}, 0.75)  /* for H5Dopen2 or H5Dcreate2 */"),
            Fortran => format!("call h5pset_chunk_cache_f(dapl, {slots}_size_t, {bytes}_size_t, 0.75, error)"),
            Java => format!("H5.H5Pset_chunk_cache(dapl, {slots}L, {bytes}L, 0.75)"),
            H5py => format!("h5py.File(..., rdcc_nbytes={bytes}, rdcc_nslots={slots})"),
            PyTables => format!("tables.open_file(..., CHUNK_CACHE_SIZE={bytes}, CHUNK_CACHE_NELMTS={slots})"),
            Pandas => format!("pandas.HDFStore(..., CHUNK_CACHE_SIZE={bytes}, CHUNK_CACHE_NELMTS={slots})"),
            NetCdf4 | Xarray => format!("netCDF4.set_chunk_cache({bytes}, {slots})  # before the file is opened"),
            XarrayH5netcdf => {
                format!("xarray.open_dataset(..., driver_kwds=dict(rdcc_nbytes={bytes}, rdcc_nslots={slots}))")
            }
            NetCdfC => format!("nc_set_chunk_cache({bytes}, {slots}, 0.75)  /* before the file is opened */"),
            NetCdfFortran => format!("nf90_open(..., cache_size={bytes}, cache_nelems={slots})"),
            Nccopy => format!("nccopy -h {bytes} -e {slots} ..."),
            Nco => format!("--cnk_csh={bytes}"),
            Cdo => format!("CDI_CHUNK_CACHE={bytes} cdo ..."),
            Tool => {
                format!("rdcc_nbytes = {bytes} and rdcc_nslots = {slots}, in the settings of {}", mention::call("run"))
            }
        }
    }

    /// What creates a dataset with these chunks.
    pub fn chunks(self, shape: &[u64]) -> String {
        let (rank, lengths) = (shape.len(), listed(shape.iter().copied(), ", "));
        let tuple = format!("({lengths}{})", if rank == 1 { "," } else { "" });
        // Fortran lists the dimensions the other way round.
        let reversed = listed(shape.iter().copied().rev(), ", ");
        match self {
            C | Tool => format!("H5Pset_chunk(dcpl, {rank}, (hsize_t[]){{{lengths}}})"),
            Fortran => format!("call h5pset_chunk_f(dcpl, {rank}, [integer(hsize_t) :: {reversed}], error)"),
            Java => format!("H5.H5Pset_chunk(dcpl, {rank}, new long[] {{{lengths}}})"),
            H5py => format!("create_dataset(..., chunks={tuple})"),
            PyTables => format!("create_carray, create_earray or create_table(..., chunkshape={tuple})"),
            Pandas => format!("ptrepack --chunkshape='{tuple}' --propindexes OLD NEW"),
            NetCdf4 => format!("createVariable(..., chunksizes={tuple})"),
            Xarray | XarrayH5netcdf => format!("to_netcdf(..., encoding={{name: dict(chunksizes={tuple}, ...)}})"),
            NetCdfC => format!("nc_def_var_chunking(ncid, varid, NC_CHUNKED, (size_t[]){{{lengths}}})"),
            NetCdfFortran => format!("nf90_def_var(..., chunksizes=[{reversed}])"),
            Nccopy | Cdo => format!("nccopy -c VARIABLE:{} OLD NEW", listed(shape.iter().copied(), ",")),
            Nco => format!("--cnk_dmn DIMENSION,LENGTH for each of the lengths {lengths}"),
        }
    }

    /// What writes with this level of deflate, or with 0 no compression.
    pub fn compression(self, level: u64) -> String {
        let [some, none] = match self {
            C | Java => [format!("H5Pset_deflate(dcpl, {level})"), "H5Premove_filter(dcpl, H5Z_FILTER_ALL)".into()],
            Fortran => [format!("call h5pset_deflate_f(dcpl, {level}, error)"), "leave out h5pset_deflate_f".into()],
            H5py => [
                format!("create_dataset(..., compression_opts={level})"),
                "create_dataset(..., compression=None)".into(),
            ],
            PyTables => [level, 0].map(|level| format!("filters=tables.Filters(complevel={level})")),
            Pandas => [level, 0].map(|level| format!("to_hdf or HDFStore(..., complevel={level})")),
            NetCdf4 => {
                [format!("createVariable(..., complevel={level})"), "createVariable(..., compression=None)".into()]
            }
            Xarray | XarrayH5netcdf => [format!("zlib=True, complevel={level}"), "zlib=False".into()]
                .map(|encoding| format!("to_netcdf(..., encoding={{name: dict({encoding}, ...)}})")),
            NetCdfC => {
                [format!("nc_def_var_deflate(ncid, varid, 1, 1, {level})"), "leave out nc_def_var_deflate".into()]
            }
            NetCdfFortran => [level, 0].map(|level| format!("nf90_def_var(..., deflate_level={level})")),
            Nccopy => [format!("nccopy -d {level} ..."), "nccopy -F none ...".into()],
            Nco => [level, 0].map(|level| format!("--dfl_lvl={level}")),
            Cdo => [format!("cdo -z zip_{level} ..."), "leave out -z".into()],
            Tool => [format!("h5repack -f GZIP={level} ..."), "h5repack -f NONE ...".into()],
        };
        if level > 0 { some } else { none }
    }

    /// What creates a dataset with the `new` storage, in so far as that differs from the `old`.
    pub fn storage(self, old: &Storage, new: &Storage) -> Vec<String> {
        // The tool that reads a file is seldom the one that made it.
        let maker = if self == Tool { C } else { self };
        let chunks = match &new.chunk[..] {
            chunk if *chunk == old.chunk => None,
            [] if maker.is_netcdf() => Some("contiguous storage, in place of chunk sizes".into()),
            [] => Some("no chunks and no filters".into()),
            chunk => Some(maker.chunks(chunk)),
        };
        let filters =
            new.filters.iter().filter(|filter| !old.filters.contains(filter)).map(|filter| maker.filter(filter));
        let is_compressor = |filter: &Filter| filter.number != FLETCHER32;
        let dropped = old.filters.iter().filter(|filter| new.filters.iter().all(|kept| kept.number != filter.number));
        let dropped = match new.filters.iter().any(is_compressor) {
            true => Vec::from_iter(dropped.map(|filter| format!("leave out {}", filter.label()))),
            false => Vec::from_iter(old.filters.iter().any(is_compressor).then(|| maker.compression(0))),
        };
        chunks.into_iter().chain(filters).chain(dropped).collect()
    }

    fn filter(self, filter: &Filter) -> String {
        let (number, count, parameters) =
            (filter.number, filter.parameters.len(), listed(filter.parameters.iter().copied(), ", "));
        match (number, self) {
            (DEFLATE, H5py) => format!("create_dataset(..., compression='gzip', compression_opts={parameters})"),
            (DEFLATE, _) => self.compression(filter.parameters.first().copied().unwrap_or(1)),
            (SHUFFLE, C | Java) => "H5Pset_shuffle(dcpl), before the compression".into(),
            (SHUFFLE, Fortran) => "call h5pset_shuffle_f(dcpl, error), before the compression".into(),
            (SHUFFLE, H5py) => "create_dataset(..., shuffle=True)".into(),
            (SHUFFLE, _) => "turn shuffle on".into(),
            (_, H5py) if count == 0 => format!("create_dataset(..., compression={number})  # {}", filter.label()),
            (_, H5py) => format!(
                "create_dataset(..., compression={number}, compression_opts=({parameters},))  # {}",
                filter.label()
            ),
            _ => format!("the filter {} (number {number}), with the parameters [{parameters}]", filter.label()),
        }
    }

    /// What writes files in the format of HDF5 1.8, if it has a way to.
    pub fn format_1_8(self) -> Option<&'static str> {
        match self {
            C | Java => Some("H5Pset_libver_bounds(fapl, H5F_LIBVER_V18, H5F_LIBVER_LATEST)"),
            Fortran => Some("call h5pset_libver_bounds_f(fapl, H5F_LIBVER_V18_F, H5F_LIBVER_LATEST_F, error)"),
            H5py => Some("h5py.File(..., libver=('v108', 'latest'))"),
            _ => None,
        }
    }

    pub fn copy_chunks(self) -> &'static str {
        match self {
            C | Java => "H5Ocopy for a whole dataset, or H5Dread_chunk and H5Dwrite_chunk",
            Fortran => "h5ocopy_f for a whole dataset, or h5dread_chunk_f and h5dwrite_chunk_f",
            H5py => {
                "group.copy(...) for a whole dataset, or out.id.write_direct_chunk(to, source.id.read_direct_chunk(at)[1])"
            }
            Tool => "h5copy, or h5repack with no -f and no -l",
            Nccopy | Nco | Cdo => {
                "this tool has no flag for it; in h5py: out.id.write_direct_chunk(to, source.id.read_direct_chunk(at)[1])"
            }
            _ => "with h5py: out.id.write_direct_chunk(to, source.id.read_direct_chunk(at)[1])",
        }
    }

    pub fn open_file_once(self) -> &'static str {
        match self {
            C | Java => "H5Fopen once, before the loop, and H5Fclose after it",
            Fortran => "h5fopen_f once, before the loop, and h5fclose_f after it",
            H5py => "file = h5py.File(...) once, before the loop; give a library that file and not its path",
            PyTables => "file = tables.open_file(...) once, before the loop",
            Pandas => "store = pandas.HDFStore(...) once, before the loop, in place of read_hdf or to_hdf with a path",
            NetCdf4 => "file = netCDF4.Dataset(...) once, before the loop",
            Xarray | XarrayH5netcdf => "data = xarray.open_dataset(...) once, before the loop",
            NetCdfC => "nc_open once, before the loop, and nc_close after it",
            NetCdfFortran => "nf90_open once, before the loop, and nf90_close after it",
            Nccopy | Nco | Cdo | Tool => "name the file once, and select all that is wanted of it together",
        }
    }

    /// The others open and close their datasets by themselves.
    pub fn open_dataset_once(self) -> Option<&'static str> {
        match self {
            C | Java => Some("H5Dopen2 once, before the loop, and H5Dclose after it"),
            Fortran => Some("h5dopen_f once, before the loop, and h5dclose_f after it"),
            H5py => Some("dataset = file[name] once, then dataset[i], in place of file[name][i]"),
            PyTables | Pandas => Some("node = file.get_node(name) once, before the loop"),
            _ => None,
        }
    }

    /// What moves a whole array, or a large block, in one call.
    pub fn one_transfer(self, is_write: bool) -> &'static str {
        let [read, write] = match self {
            C | Java => {
                ["one H5Dread with H5S_ALL, or a large hyperslab", "one H5Dwrite with H5S_ALL, or a large hyperslab"]
            }
            Fortran => [
                "one h5dread_f of the array, or a large hyperslab",
                "one h5dwrite_f of the array, or a large hyperslab",
            ],
            H5py => ["values = dataset[:] once, then values[i]", "dataset[first:last] = values"],
            PyTables => ["values = node.read() once, then values[i]", "node.append(many_rows)"],
            Pandas => {
                ["frame = store.select(key) once, then frame.loc[...]", "store.append(key, pandas.concat(frames))"]
            }
            NetCdf4 => ["values = variable[:] once, then values[i]", "variable[first:last] = values"],
            Xarray | XarrayH5netcdf => {
                ["array.load() once, before selecting", "one to_netcdf of xarray.concat(parts, ...)"]
            }
            NetCdfC => {
                ["one nc_get_var, or nc_get_vara of a large block", "one nc_put_var, or nc_put_vara of a large block"]
            }
            NetCdfFortran => ["one nf90_get_var of the array", "one nf90_put_var of the array"],
            Nccopy => ["nccopy -m with a larger buffer"; 2],
            Nco | Cdo | Tool => ["a file with fewer and longer records"; 2],
        };
        if is_write { write } else { read }
    }

    pub fn select_in_memory(self) -> &'static str {
        match self {
            H5py | PyTables | NetCdf4 => {
                "dataset[first:last][indexes - first], in place of dataset[indexes], a mask or a step"
            }
            Pandas => "store.select(key) once, then filter the frame",
            Xarray | XarrayH5netcdf => "array.isel(x=slice(first, last)).load(), then select from that",
            Fortran => "one h5sselect_hyperslab_f with H5S_SELECT_SET_F, and no stride",
            NetCdfC | NetCdfFortran => "one start and count, with no stride",
            Nco => "-d with no stride",
            _ => "one H5Sselect_hyperslab with H5S_SELECT_SET, and no stride",
        }
    }

    /// How it names a type of number.
    pub fn type_name(self, of: Datatype) -> String {
        let (bits, order) = (of.size.saturating_mul(8), if of.is_big_endian { "BE" } else { "LE" });
        let letter = match of.class {
            Datatype::FLOAT => 'F',
            Datatype::INTEGER if of.is_unsigned => 'U',
            Datatype::INTEGER => 'I',
            _ => return format!("a compound or other type of {} bytes", of.size),
        };
        match self {
            C | Fortran | Java | Tool => {
                format!("H5T_{}_{letter}{bits}{order}", if letter == 'F' { "IEEE" } else { "STD" })
            }
            _ => format!("'{}{}{}'", if of.is_big_endian { '>' } else { '<' }, letter.to_ascii_lowercase(), of.size),
        }
    }

    /// The call that closes what `function` returns.
    pub fn closing(self, function: &str) -> String {
        let has = |parts: &[&str]| parts.iter().any(|part| function.contains(part));
        let kinds = [
            ('P', has(&["H5P", "_plist"])),
            ('S', has(&["H5S", "_space", "_region"])),
            ('T', has(&["H5T", "_type"])),
            ('F', has(&["H5F", "_file_id"])),
            ('A', has(&["H5A", "_attr"])),
            ('D', has(&["H5D"])),
            ('G', has(&["H5G"])),
        ];
        let letter = kinds.into_iter().find_map(|(letter, is_it)| is_it.then_some(letter)).unwrap_or('O');
        match self {
            Fortran => format!("h5{}close_f", letter.to_ascii_lowercase()),
            H5py => "del, for each h5py object that is kept".into(),
            _ => format!("H5{letter}close"),
        }
    }
}
