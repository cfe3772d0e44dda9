//! What an error from the kernel means.

use std::fmt::Display;
use std::io;
use std::time::Duration;

use hotblock_block::{Error, ErrorKind};
use rustix::io::Errno;

const LONGEST_PAUSE: Duration = Duration::from_millis(100);

/// Spaces out the attempts at a call that the kernel has only put off.
#[derive(Default)]
pub(crate) struct Retries {
    pause: Duration,
}

impl Retries {
    /// Whether to make the call again. One that is put off for ever is a disk that hangs, and is given up as such.
    pub async fn allow(&mut self, error: &io::Error) -> bool {
        let is_put_off = matches!(error.kind(), io::ErrorKind::Interrupted | io::ErrorKind::WouldBlock);
        if is_put_off {
            self.pause = (self.pause * 2).clamp(Duration::from_micros(50), LONGEST_PAUSE);
            Box::pin(hotblock_rt::sleep(self.pause)).await;
        }
        is_put_off
    }
}

/// Linux sets the size of a drive that was pulled to zero, so a write to it fails with `ENOSPC`, and a read ends at once.
pub(crate) fn explain(what: impl Display, error: &io::Error, has_no_size: bool) -> Error {
    match Errno::from_io_error(error) {
        code if has_no_size || matches!(code, Some(Errno::NODEV | Errno::NXIO)) => {
            ErrorKind::DiskMissing.because(format_args!("{what} failed: the disk is gone"))
        }
        Some(Errno::NOSPC | Errno::DQUOT) => ErrorKind::NotEnoughSpace.because(format_args!("{what} failed: {error}")),
        _ => ErrorKind::Io.because(format_args!("{what} failed: {error}")),
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::rc::Rc;

    use super::*;

    #[test]
    fn no_space_on_a_drive_without_a_size_is_a_missing_disk() {
        let kind = |code: Errno, has_no_size| explain("a write", &code.into(), has_no_size).kind;
        assert_eq!(kind(Errno::NOSPC, true), ErrorKind::DiskMissing);
        assert_eq!(kind(Errno::NODEV, false), ErrorKind::DiskMissing);
        assert_eq!(kind(Errno::NOSPC, false), ErrorKind::NotEnoughSpace);
        assert_eq!(kind(Errno::IO, false), ErrorKind::Io);
    }

    #[test]
    fn only_a_call_that_was_put_off_is_made_again() {
        for (code, expected) in [(Errno::AGAIN, true), (Errno::INTR, true), (Errno::IO, false), (Errno::NOSPC, false)] {
            let allowed = Rc::new(Cell::new(None));
            let outcome = Rc::clone(&allowed);
            hotblock_rt::spawn(async move { outcome.set(Some(Retries::default().allow(&code.into()).await)) });
            hotblock_rt::run_ready();
            hotblock_rt::advance_to(hotblock_rt::now() + LONGEST_PAUSE);
            hotblock_rt::run_ready();
            assert_eq!(allowed.get(), Some(expected), "{code}");
        }
    }
}
