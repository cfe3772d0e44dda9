//! An error is a kind, for programs, and a sentence, for people.

use std::fmt::Display;

/// The number is the C status, and [`ErrorKind::code`] the API's problem code. Neither may change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum ErrorKind {
    Io = 1,
    InvalidRequest = 2,
    OutOfRange = 3,
    NotEnoughSpace = 4,
    Offline = 5,
    NotFound = 6,
    NotSupported = 7,
    DiskInUse = 8,
    DiskNotBlank = 9,
    DiskTooSmall = 10,
    DiskMissing = 11,
    DiskResized = 12,
    UnknownFormat = 13,
    DamagedMetadata = 14,
    AlreadyExists = 15,
    NotEmpty = 16,
    Internal = 17,
    DirtyDataUnreachable = 18,
    CacheDirty = 19,
    Cancelled = 20,
    Miscompare = 21,
    DiskChanged = 22,
    OlderCopy = 23,
    Moved = 24,
    ReadOnly = 25,
    Locked = 26,
    Busy = 27,
}

impl ErrorKind {
    pub fn code(self) -> &'static str {
        match self {
            Self::Io => "io-error",
            Self::InvalidRequest => "invalid-request",
            Self::OutOfRange => "out-of-range",
            Self::NotEnoughSpace => "not-enough-space",
            Self::Offline => "offline",
            Self::NotFound => "not-found",
            Self::NotSupported => "not-supported",
            Self::DiskInUse => "disk-in-use",
            Self::DiskNotBlank => "disk-not-blank",
            Self::DiskTooSmall => "disk-too-small",
            Self::DiskMissing => "disk-missing",
            Self::DiskResized => "disk-resized",
            Self::UnknownFormat => "unknown-format",
            Self::DamagedMetadata => "damaged-metadata",
            Self::AlreadyExists => "already-exists",
            Self::NotEmpty => "not-empty",
            Self::Internal => "internal-error",
            Self::DirtyDataUnreachable => "dirty-data-unreachable",
            Self::CacheDirty => "cache-dirty",
            Self::Cancelled => "cancelled",
            Self::Miscompare => "miscompare",
            Self::DiskChanged => "disk-changed",
            Self::OlderCopy => "older-copy",
            Self::Moved => "moved",
            Self::ReadOnly => "read-only",
            Self::Locked => "snapshot-locked",
            Self::Busy => "busy",
        }
    }

    pub fn panicked(message: &str) -> Error {
        Self::Internal
            .because(format_args!("the engine met a fault of its own and stopped serving this disk: {message}"))
    }

    pub fn because(self, detail: impl Display) -> Error {
        Error { kind: self, detail: detail.to_string().into() }
    }
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub kind: ErrorKind,
    detail: Box<str>,
}

impl Error {
    /// Says what the error is about, such as a disk's path.
    #[must_use]
    pub fn about(self, subject: impl Display) -> Self {
        self.kind.because(format_args!("{subject}: {}", self.detail))
    }
}

pub type Result<T = ()> = std::result::Result<T, Error>;
