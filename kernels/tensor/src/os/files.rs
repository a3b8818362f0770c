//! Files that never replace another.

use std::io::{self, ErrorKind};

/// Calls `create` with each number until one names nothing that exists. `create` must refuse to replace anything,
/// as `File::create_new` and `create_dir` do.
pub fn first_free<T>(
    numbers: impl Iterator<Item = u64>,
    create: impl Fn(u64) -> io::Result<T>,
) -> io::Result<T> {
    let is_taken =
        |outcome: &io::Result<T>| matches!(outcome, Err(cause) if cause.kind() == ErrorKind::AlreadyExists);
    numbers.map(create).find(|outcome| !is_taken(outcome)).unwrap_or(Err(ErrorKind::AlreadyExists.into()))
}
