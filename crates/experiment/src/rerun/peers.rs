//! Tells the sockets of a job's own processes from those of a server, which a rerun would act on again.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

const NAME_SERVICE_PORT: u16 = 53;
/// These are parts of the paths at which the system answers questions about users and hosts.
const LOOKUP_SERVICES: [&str; 6] =
    ["/nscd/", "/nslcd/", "/sss/", "/winbindd/", "/systemd/userdb/", "/systemd/resolve/"];
/// A program works without these, and they hold none of its results.
const INCIDENTAL_SERVICES: [&str; 3] = ["/dev/log", "/systemd/journal/", "/.X11-unix/"];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Address {
    Internet(SocketAddr),
    Path(PathBuf),
    Abstract(String),
}

impl Address {
    /// Reads a `sockaddr`. Other families lead to the kernel.
    pub fn decode(bytes: &[u8]) -> Option<Self> {
        let (family, rest) = bytes.split_first_chunk()?;
        let with_port = |host: IpAddr| Some(Address::Internet((host, u16::from_be_bytes(*rest.first_chunk()?)).into()));
        match (u16::from_ne_bytes(*family).into(), rest) {
            (libc::AF_INET, _) => with_port((*rest.get(2..)?.first_chunk::<4>()?).into()),
            (libc::AF_INET6, _) => with_port((*rest.get(6..)?.first_chunk::<16>()?).into()),
            (libc::AF_UNIX, [0, name @ ..]) => Some(Address::Abstract(String::from_utf8_lossy(name).replace('\0', ""))),
            (libc::AF_UNIX, _) => Some(Address::Path(OsStr::from_bytes(rest.split(|&byte| byte == 0).next()?).into())),
            _ => None,
        }
    }

    /// A socket that listens on every interface is reached under any of this host's addresses.
    fn on_any_interface(&self) -> Self {
        match self {
            Address::Internet(address) => Address::Internet(([0; 4], address.port()).into()),
            other => other.clone(),
        }
    }

    fn is_system_service(&self) -> bool {
        let name = self.to_string();
        matches!(self, Address::Internet(address) if [0, NAME_SERVICE_PORT].contains(&address.port()))
            || LOOKUP_SERVICES.iter().chain(&INCIDENTAL_SERVICES).any(|part| name.contains(part))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Address::Internet(address) => address.fmt(out),
            Address::Path(path) => path.display().fmt(out),
            Address::Abstract(name) => write!(out, "@{name}"),
        }
    }
}

#[derive(Default)]
pub struct Peers {
    own: BTreeSet<Address>,
}

impl Peers {
    pub fn note_own(&mut self, address: &Address) {
        self.own.insert(address.on_any_interface());
    }

    pub fn is_server(&self, address: &Address) -> bool {
        !self.own.contains(&address.on_any_interface()) && !address.is_system_service()
    }
}

/// The sockets that servers on this host have in the file system. A network namespace does not hide those.
pub fn server_paths() -> BTreeSet<PathBuf> {
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let paths = table.split(|&byte| byte == b'\n').filter_map(|line| line.get(memchr::memchr(b'/', line)?..));
    let paths = paths.map(|path| Path::new(OsStr::from_bytes(path)));
    paths
        .filter(|path| !LOOKUP_SERVICES.iter().any(|part| path.to_string_lossy().contains(part)))
        .map(Into::into)
        .collect()
}
