//! Supplying the reader from a local file, or from one in memory.

use std::fs::{File, Metadata};
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;
use warpfold_core::{Backend, Error, Result};

use crate::errors::{at, file_error};
use crate::footer::{Footer, Parsed};
use crate::host::HostBuffer;

/// A path is open only while it is read: a folder can have more files than a process may hold open.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// As it was when it was listed.
    Path(PathBuf, Stamp),
    Memory(Bytes),
}

/// What tells one content of a file from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    pub len: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    pub fn of(metadata: &Metadata) -> Self {
        Self { len: metadata.len(), modified: metadata.modified().ok() }
    }
}

impl Source {
    fn name(&self) -> String {
        match self {
            Self::Path(path, _) => path.display().to_string(),
            Self::Memory(_) => "the Parquet bytes".into(),
        }
    }

    pub fn open(&self) -> Result<Opened> {
        let file = match self {
            Self::Memory(bytes) => return Ok(Opened::Memory(bytes.clone())),
            Self::Path(path, stamp) => File::open(path).and_then(|file| {
                let changed = || io::Error::other("it has changed since it was opened");
                if Stamp::of(&file.metadata()?) == *stamp { Ok(file) } else { Err(changed()) }
            }),
        };
        let name = self.name();
        Ok(Opened::File(file.map_err(|cause| failed(&name, cause))?, name))
    }

    pub fn footer(&self) -> Result<Arc<Footer>> {
        let len = match self {
            Self::Path(_, stamp) => stamp.len,
            Self::Memory(bytes) => bytes.len() as u64,
        };
        let (mut opened, name, mut range) = (self.open()?, self.name(), Footer::tail(len));
        loop {
            let mut tail = bytemuck::try_zeroed_vec((range.end - range.start) as usize)
                .map_err(|()| failed(&name, io::ErrorKind::OutOfMemory.into()))?;
            opened.fill(range.start, &mut tail)?;
            match Footer::parse(&name, len, &tail)? {
                Parsed::Footer(footer) => return Ok(footer),
                Parsed::Needs(longer) => range = longer,
            }
        }
    }
}

pub(crate) enum Opened {
    /// With its name.
    File(File, String),
    Memory(Bytes),
}

impl Opened {
    /// The bytes of each range. Those that follow each other in the file are read at once.
    pub fn read(&mut self, backend: &dyn Backend, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let mut parts = Vec::new();
        for run in ranges.chunk_by(|a, b| a.end == b.start) {
            let (start, end) = (run[0].start, run[run.len() - 1].end);
            let mut bytes = match self {
                Self::Memory(bytes) => bytes.slice(start as usize..end as usize),
                Self::File(..) => {
                    let mut bytes = HostBuffer::for_overwrite(backend, (end - start) as usize)?;
                    self.fill(start, bytes.typed_mut()).map(|()| bytes.into_bytes())?
                }
            };
            parts
                .extend(run.iter().map(|range| bytes.split_to((range.end - range.start) as usize)));
        }
        Ok(parts)
    }

    fn fill(&mut self, start: u64, into: &mut [u8]) -> Result<()> {
        match self {
            Self::File(file, name) => {
                let read = file.seek(SeekFrom::Start(start)).and_then(|_| file.read_exact(into));
                read.map_err(|it| failed(name, it))?
            }
            Self::Memory(bytes) => into.copy_from_slice(&bytes[start as usize..][..into.len()]),
        }
        Ok(())
    }
}

fn failed(name: &str, cause: io::Error) -> Error {
    at(name, file_error(cause))
}
