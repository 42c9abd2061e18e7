//! Work on several cores, in a private pool: the global one belongs to the host.

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder};

/// The pool's threads end with the closure.
pub fn with_pool<T, E: From<ThreadPoolBuildError>>(work: impl FnOnce(&ThreadPool) -> Result<T, E>) -> Result<T, E> {
    ThreadPoolBuilder::new().build_scoped(|thread| thread.run(), work)?
}
