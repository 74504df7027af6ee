//! Keeping tables out of the backend's memory: on the host while it has room, and then on disk.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use warpfold_core::memory::Reservation;
use warpfold_core::{Backend, Column, Error, Memory, Result};

use super::wait::MemoryWait;
use crate::gather::gather_all;
use crate::transfer::{Part, Shape, compact, export, import};

/// The order of a stored column's parts. Its children come before it.
const PARTS: [Part; 3] = [Part::Values, Part::Offsets, Part::Validity];

/// The bytes that have been written to each place, in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SpilledBytes {
    pub host: u64,
    pub disk: u64,
}

/// How much of the backend's memory a streaming group-by aims to use, and where the rest goes.
pub struct SpillSpace {
    budget: usize,
    pub(super) wait: MemoryWait,
    /// Of the batch that is being added, which no other thread will free.
    pub(super) batch_bytes: usize,
    host: Arc<Memory>,
    directory: Option<PathBuf>,
    spilled: Cell<SpilledBytes>,
}

impl SpillSpace {
    pub fn new(budget: usize, wait: Duration, host: Arc<Memory>, directory: PathBuf) -> Self {
        Self {
            wait: MemoryWait { longest: wait, ..MemoryWait::default() },
            directory: Some(directory),
            ..Self::without_disk(budget, host)
        }
    }

    /// Runs out of memory when the host is full.
    pub fn without_disk(budget: usize, host: Arc<Memory>) -> Self {
        Self {
            budget,
            wait: MemoryWait::default(),
            batch_bytes: 0,
            host,
            directory: None,
            spilled: Cell::default(),
        }
    }

    pub(super) fn budget(&self) -> usize {
        self.budget
    }

    pub(super) fn set_budget(&mut self, budget: usize) {
        self.budget = budget;
    }

    pub fn spilled(&self) -> SpilledBytes {
        self.spilled.get()
    }
}

/// Stores tables of one type. Its file lasts as long as it, or any table in the file, does.
pub struct SpillWriter {
    types: Arc<[Column]>,
    file: Option<Arc<SpillFile>>,
    file_end: u64,
}

impl SpillWriter {
    pub fn new(table: &[Column]) -> Self {
        Self { types: table.iter().map(Column::emptied).collect(), file: None, file_end: 0 }
    }

    /// Stores some rows of a table: each column's shape, and then each one's parts.
    pub fn store(
        &mut self,
        backend: &dyn Backend,
        space: &SpillSpace,
        table: &[Column],
        rows: &Column,
    ) -> Result<Stored> {
        self.store_all(backend, space, &gather_all(backend, table, rows)?)
    }

    /// As [`Self::store`], for a table that has just been gathered.
    pub fn store_all(
        &mut self,
        backend: &dyn Backend,
        space: &SpillSpace,
        table: &[Column],
    ) -> Result<Stored> {
        let mut columns = Vec::new();
        list_columns(backend, table, &mut columns)?;
        let shapes: Vec<_> = columns.iter().map(Shape::of).collect();
        let header: Vec<_> = shapes.iter().map(|&shape| StoredShape::from(shape)).collect();
        let header: &[u8] = bytemuck::cast_slice(&header);
        let bytes = header.len() + shapes.iter().map(|&shape| size_of_parts(shape)).sum::<usize>();

        let mut place = self.take_place(space, bytes)?;
        place.write(0, header)?;
        let mut start = header.len();
        for (column, shape) in columns.iter().zip(shapes) {
            export(backend, column, &mut |part, at, chunk| {
                place.write(start + start_of(shape, part) + at, chunk)
            })?;
            start += size_of_parts(shape);
        }
        Ok(Stored { types: Arc::clone(&self.types), columns: columns.len(), bytes, place })
    }

    fn take_place(&mut self, space: &SpillSpace, len: usize) -> Result<Place> {
        let mut spilled = space.spilled();
        let on_host = space.host.reserve(len).ok().and_then(|reservation| {
            let words = bytemuck::try_zeroed_vec(len.div_ceil(size_of::<u128>())).ok()?;
            Some(Place::Host { words, _held: reservation })
        });
        let place = if let Some(place) = on_host {
            spilled.host += len as u64;
            place
        } else {
            let file = match (&self.file, &space.directory) {
                (Some(file), _) => file,
                (None, Some(directory)) => self.file.insert(SpillFile::create(directory)?.into()),
                (None, None) => return Err(space.host.exhausted(len)),
            };
            spilled.disk += len as u64;
            self.file_end += len as u64;
            Place::Disk { file: Arc::clone(file), start: self.file_end - len as u64 }
        };
        space.spilled.set(spilled);
        Ok(place)
    }
}

/// Every column and every descendant in compact form, each after its own children.
fn list_columns(backend: &dyn Backend, columns: &[Column], list: &mut Vec<Column>) -> Result<()> {
    for column in columns {
        let column = compact(backend, column)?;
        list_columns(backend, column.stored_children(), list)?;
        list.push(column);
    }
    Ok(())
}

fn size_of_parts(shape: Shape) -> usize {
    PARTS.into_iter().map(|part| shape.bytes(part)).sum()
}

fn start_of(shape: Shape, part: Part) -> usize {
    PARTS.into_iter().take_while(|&earlier| earlier != part).map(|part| shape.bytes(part)).sum()
}

/// A [`Shape`] without its type.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct StoredShape {
    rows: u32,
    string_bytes: u32,
    nullable: u32,
}

impl From<Shape> for StoredShape {
    fn from(Shape { rows, string_bytes, nullable, .. }: Shape) -> Self {
        Self { rows: rows as u32, string_bytes: string_bytes as u32, nullable: nullable.into() }
    }
}

pub struct Stored {
    types: Arc<[Column]>,
    /// With all their descendants.
    columns: usize,
    bytes: usize,
    place: Place,
}

impl Stored {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn load(&self, backend: &dyn Backend) -> Result<Vec<Column>> {
        let mut shapes = bytemuck::zeroed_vec::<StoredShape>(self.columns);
        self.place.read(0, bytemuck::cast_slice_mut(&mut shapes))?;
        let mut start = size_of_val(&shapes[..]);
        self.load_columns(backend, &self.types, &mut shapes.into_iter(), &mut start)
    }

    fn load_columns(
        &self,
        backend: &dyn Backend,
        types: &[Column],
        shapes: &mut dyn Iterator<Item = StoredShape>,
        start: &mut usize,
    ) -> Result<Vec<Column>> {
        let load = |like: &Column| {
            let children = self.load_columns(backend, like.stored_children(), shapes, start)?;
            let stored = shapes.next().expect("a shape was stored for each column");
            let shape = Shape {
                dtype: like.dtype(),
                rows: stored.rows as usize,
                string_bytes: stored.string_bytes as usize,
                nullable: stored.nullable != 0,
            };
            let own = std::mem::replace(start, *start + size_of_parts(shape));
            import(backend, shape, &children, &mut |part, at, chunk| {
                self.place.read(own + start_of(shape, part) + at, chunk)
            })
        };
        types.iter().map(load).collect()
    }
}

enum Place {
    Host { words: Vec<u128>, _held: Reservation },
    Disk { file: Arc<SpillFile>, start: u64 },
}

impl Place {
    fn write(&mut self, at: usize, from: &[u8]) -> Result<()> {
        match self {
            Self::Host { words, .. } => {
                bytemuck::cast_slice_mut::<_, u8>(words)[at..at + from.len()].copy_from_slice(from);
            }
            Self::Disk { file, start } => file.write(*start + at as u64, from)?,
        }
        Ok(())
    }

    fn read(&self, at: usize, into: &mut [u8]) -> Result<()> {
        match self {
            Self::Host { words, .. } => {
                into.copy_from_slice(&bytemuck::cast_slice::<_, u8>(words)[at..at + into.len()]);
            }
            Self::Disk { file, start } => file.read(*start + at as u64, into)?,
        }
        Ok(())
    }
}

/// It has no name, so no one else can open it, and the system frees it however the process ends.
struct SpillFile {
    file: File,
    directory: PathBuf,
}

impl SpillFile {
    fn create(directory: &Path) -> Result<Self> {
        let file =
            tempfile::tempfile_in(directory).map_err(|why| failure("make", directory, &why))?;
        Ok(Self { file, directory: directory.into() })
    }

    fn write(&self, at: u64, from: &[u8]) -> Result<()> {
        let written = self.at(at).and_then(|mut file| file.write_all(from));
        written.map_err(|why| failure("write", &self.directory, &why))
    }

    fn read(&self, at: u64, into: &mut [u8]) -> Result<()> {
        let read = self.at(at).and_then(|mut file| file.read_exact(into));
        read.map_err(|why| failure("read", &self.directory, &why))
    }

    fn at(&self, at: u64) -> io::Result<&File> {
        (&self.file).seek(SeekFrom::Start(at)).map(|_| &self.file)
    }
}

fn failure(verb: &str, directory: &Path, why: &io::Error) -> Error {
    use io::ErrorKind::{FileTooLarge, QuotaExceeded, StorageFull};
    let advice = match why.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => "the disk has no room, so free some or ",
        _ => "",
    };
    Error::Spill(format!(
        "cannot {verb} a spill file in {}: {why}; {advice}set warpfold.spillDir to another folder",
        directory.display()
    ))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_is_an_error_that_says_where_and_what_to_do() {
        let file = File::options().write(true).open("/dev/full").unwrap();
        let error = SpillFile { file, directory: "/scratch".into() }.write(0, &[1]).unwrap_err();
        let Error::Spill(text) = error else { panic!("{error:?}") };
        for words in ["in /scratch", "the disk has no room", "warpfold.spillDir"] {
            assert!(text.contains(words), "{text}");
        }
    }
}
