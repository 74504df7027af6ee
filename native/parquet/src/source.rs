//! Supplying the reader from a local file, or from one in memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use warpfold_core::{Backend, Error, Result};

use crate::errors::{at, file_error};
use crate::footer::{Footer, Parsed};
use crate::host::HostBuffer;

/// A path is opened for each read, since a folder can have more files than a process may hold open.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// With its length when it was listed.
    Path(PathBuf, u64),
    Memory(Bytes),
}

impl Source {
    fn name(&self) -> String {
        match self {
            Self::Path(path, _) => path.display().to_string(),
            Self::Memory(_) => "the Parquet bytes".into(),
        }
    }

    pub fn footer(&self) -> Result<Arc<Footer>> {
        let len = match self {
            Self::Path(_, len) => *len,
            Self::Memory(bytes) => bytes.len() as u64,
        };
        let mut range = Footer::tail(len);
        loop {
            let mut tail = bytemuck::try_zeroed_vec((range.end - range.start) as usize)
                .map_err(|()| self.failed(io::ErrorKind::OutOfMemory.into()))?;
            self.fill(range.start, &mut tail).map_err(|cause| self.failed(cause))?;
            match Footer::parse(&self.name(), len, &tail)? {
                Parsed::Footer(footer) => return Ok(footer),
                Parsed::Needs(longer) => range = longer,
            }
        }
    }

    pub fn read(&self, backend: &dyn Backend, range: Range<u64>) -> Result<Bytes> {
        if let Self::Memory(bytes) = self {
            return Ok(bytes.slice(range.start as usize..range.end as usize));
        }
        let mut bytes = HostBuffer::zeroed::<u8>(backend, (range.end - range.start) as usize)?;
        self.fill(range.start, bytes.typed_mut()).map_err(|cause| self.failed(cause))?;
        Ok(bytes.into_bytes())
    }

    fn fill(&self, start: u64, into: &mut [u8]) -> io::Result<()> {
        match self {
            Self::Memory(bytes) => (&bytes[start as usize..]).read_exact(into),
            Self::Path(path, len) => {
                let mut file = File::open(path)?;
                if file.metadata()?.len() != *len {
                    return Err(io::Error::other("it has changed since it was opened"));
                }
                file.seek(SeekFrom::Start(start))?;
                file.read_exact(into)
            }
        }
    }

    fn failed(&self, cause: io::Error) -> Error {
        at(&self.name(), file_error(cause))
    }
}
