//! A local file, or a folder of them, as one table.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use warpfold_core::expr::{Field, Type};
use warpfold_core::{Column, DType, Result};
use warpfold_ops::readers::on_threads;

use crate::convert::widens;
use crate::footer::Footer;
use crate::plan::same_name;
use crate::request::{Literal, Request};
use crate::row_group::RowGroup;
use crate::schema::Typing;
use crate::source::Source;
use crate::split::Split;
use crate::{assemble, listing, partition};

/// The files and their footers, as they were when it was opened.
#[derive(Debug)]
pub struct Dataset {
    files: Vec<DataFile>,
    partitions: Vec<Field>,
}

#[derive(Debug)]
struct DataFile {
    source: Source,
    footer: Arc<Footer>,
    /// One for each partition column.
    values: Vec<Option<Literal>>,
}

impl Dataset {
    /// A file, or a folder as Spark and Hive leave one, with `key=value` folders for partitions.
    pub fn open(path: &Path) -> Result<Self> {
        let listed = listing::list(path)?;
        let (partitions, values) = partition::infer(&listed);
        let sources: Vec<_> =
            listed.into_iter().map(|it| Source::Path(it.path, it.stamp)).collect();
        let footers = footers(&sources);
        let files = sources.into_iter().zip(footers).zip(values);
        let files = files
            .map(|((source, footer), values)| Ok(DataFile { source, footer: footer?, values }));
        Ok(Self { files: files.collect::<Result<_>>()?, partitions })
    }

    /// One whole file.
    pub fn of_bytes(bytes: Bytes) -> Result<Self> {
        let source = Source::Memory(bytes);
        let file = DataFile { footer: source.footer()?, source, values: Vec::new() };
        Ok(Self { files: vec![file], partitions: Vec::new() })
    }

    /// Every file's columns in the order first seen, each with its widest type, and then the
    /// partition columns. Where types conflict the first stands, and reading the other is refused.
    pub fn fields(&self, typing: Typing) -> Vec<Field> {
        let mut fields = Vec::new();
        self.files.iter().for_each(|file| merge(&mut fields, &file.footer.fields(typing)));
        for partition in &self.partitions {
            match fields.iter_mut().find(|field| same_name(&field.name, &partition.name)) {
                Some(field) => field.ty = partition.ty.clone(),
                None => fields.push(partition.clone()),
            }
        }
        fields
    }

    pub(crate) fn is_partition(&self, name: &str) -> bool {
        self.partitions.iter().any(|key| same_name(&key.name, name))
    }

    pub fn files(&self) -> usize {
        self.files.len()
    }

    pub fn row_groups(&self) -> usize {
        self.files.iter().map(|file| file.footer.row_groups()).sum()
    }

    pub fn rows(&self) -> u64 {
        self.files.iter().fold(0, |rows, file| rows.saturating_add(file.footer.rows()))
    }

    /// The row groups that the request may need, in the order of their rows. It reads nothing.
    pub fn splits(&self, request: &Request) -> Result<Vec<Split>> {
        let places = partition::places(&self.partitions, request)?;
        let mut splits = Vec::new();
        for file in &self.files {
            let constants: Vec<_> =
                places.iter().map(|&(field, key)| (field, file.values[key].clone())).collect();
            let groups = RowGroup::select(&file.footer, request, &constants)?.into_iter();
            splits.extend(groups.map(|group| Split::new(file.source.clone(), group)));
        }
        Ok(splits)
    }

    /// No rows, of a type that [`Self::fields`] gave.
    pub fn empty_column(ty: &Type) -> Result<Column> {
        assemble::empty(ty)
    }
}

const FOOTERS_AT_ONCE: usize = 8;

/// Read side by side. After one that fails, others may be missing.
fn footers(sources: &[Source]) -> impl Iterator<Item = Result<Arc<Footer>>> + use<> {
    let footers: Vec<_> = sources.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    on_threads(sources.len().min(FOOTERS_AT_ONCE), &|| {
        while let Some((source, footer)) =
            Some(next.fetch_add(1, Relaxed)).and_then(|at| sources.get(at).zip(footers.get(at)))
        {
            if footer.get_or_init(|| source.footer()).is_err() {
                next.fetch_max(sources.len(), Relaxed);
            }
        }
    });
    footers.into_iter().map_while(OnceLock::into_inner)
}

fn merge(fields: &mut Vec<Field>, more: &[Field]) {
    if fields == more {
        return;
    }
    // The fields of one file stay apart even if their names match.
    let known = fields.len();
    for new in more {
        let exact = fields[..known].iter().position(|old| old.name == new.name);
        match exact.or_else(|| fields[..known].iter().position(|it| same_name(&it.name, &new.name)))
        {
            Some(at) => fields[at].ty = wider(&fields[at].ty, &new.ty),
            None => fields.push(new.clone()),
        }
    }
}

fn wider(old: &Type, new: &Type) -> Type {
    let merged = match (old.element(), new.element(), old.digits(), new.digits()) {
        (Some(old), Some(new), ..) => Type::list_of(wider(old, new)).ok(),
        _ if old.dtype() == DType::STRUCT && new.dtype() == DType::STRUCT => {
            let mut fields = old.fields().to_vec();
            merge(&mut fields, new.fields());
            Type::of_fields(fields).ok()
        }
        _ if widens(new, old) => None,
        _ if widens(old, new) => Some(new.clone()),
        (.., Some((p, s)), Some((q, t))) => {
            Type::decimal((p - s).max(q - t) + s.max(t), s.max(t)).ok()
        }
        _ => None,
    };
    merged.unwrap_or_else(|| old.clone())
}
