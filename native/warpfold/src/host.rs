//! Columns in ordinary Rust memory.

use std::ops::Range;

use bytemuck::Pod;
use warpfold_core::DType;

use crate::{Part, Shape};

/// What [`crate::Engine::upload`] takes and [`crate::Engine::download`] gives.
///
/// Methods with a type parameter panic unless it is as wide as the column's elements.
#[derive(Clone, Debug)]
pub struct HostColumn {
    shape: Shape,
    /// Indexed by [`Part`].
    parts: [Vec<u8>; 3],
    children: Vec<Self>,
}

impl HostColumn {
    pub fn from_values<T: Pod>(dtype: DType, values: &[T]) -> Self {
        assert_width::<T>(dtype);
        let shape = Shape { dtype, rows: values.len(), string_bytes: 0, nullable: false };
        let parts = [bytemuck::cast_slice(values).to_vec(), Vec::new(), Vec::new()];
        Self { shape, parts, children: Vec::new() }
    }

    pub fn from_strings<S: AsRef<[u8]>>(strings: impl IntoIterator<Item = S>) -> Self {
        let mut bytes = Vec::new();
        let mut offsets = 0_i32.to_ne_bytes().to_vec();
        for string in strings {
            bytes.extend_from_slice(string.as_ref());
            // An offset that wraps is never read: `upload` refuses that many bytes first.
            offsets.extend((bytes.len() as i32).to_ne_bytes());
        }
        let rows = offsets.len() / 4 - 1;
        let shape =
            Shape { dtype: DType::STRING, rows, string_bytes: bytes.len(), nullable: false };
        Self { shape, parts: [bytes, offsets, Vec::new()], children: Vec::new() }
    }

    /// Row `i` holds the elements from `offsets[i]` up to `offsets[i + 1]`. The offsets must ascend
    /// from 0 to the number of elements, which `upload` checks.
    pub fn from_lists(offsets: &[i32], elements: Self) -> Self {
        let offsets = if offsets.is_empty() { &[0] } else { offsets };
        let rows = offsets.len() - 1;
        let shape = Shape { dtype: DType::LIST, rows, string_bytes: 0, nullable: false };
        let parts = [Vec::new(), bytemuck::cast_slice(offsets).to_vec(), Vec::new()];
        Self { shape, parts, children: vec![elements] }
    }

    /// A struct. Each field must have `rows` rows, which `upload` checks.
    pub fn from_fields(rows: usize, fields: Vec<Self>) -> Self {
        Self::zeroed(Shape { dtype: DType::STRUCT, rows, string_bytes: 0, nullable: false }, fields)
    }

    /// Makes null the rows for which `is_valid` is false, whatever they hold.
    pub fn with_validity(mut self, mut is_valid: impl FnMut(usize) -> bool) -> Self {
        self.shape.nullable = true;
        let mut bits = vec![0; self.shape.bytes(Part::Validity)];
        for row in 0..self.rows() {
            bits[row / 8] |= u8::from(is_valid(row)) << (row % 8);
        }
        self.parts[Part::Validity as usize] = bits;
        self
    }

    pub(crate) fn zeroed(shape: Shape, children: Vec<Self>) -> Self {
        let parts =
            [Part::Values, Part::Offsets, Part::Validity].map(|part| vec![0; shape.bytes(part)]);
        Self { shape, parts, children }
    }

    pub fn shape(&self) -> Shape {
        self.shape
    }

    pub fn dtype(&self) -> DType {
        self.shape.dtype
    }

    pub fn rows(&self) -> usize {
        self.shape.rows
    }

    pub fn is_valid(&self, row: usize) -> bool {
        !self.shape.nullable || self.part(Part::Validity)[row / 8] >> (row % 8) & 1 == 1
    }

    /// Every value; those of null rows are arbitrary.
    pub fn values<T: Pod>(&self) -> Vec<T> {
        assert_width::<T>(self.dtype());
        bytemuck::pod_collect_to_vec(self.part(Part::Values))
    }

    /// The bytes of a string or of a fixed-width value; `None` for a null.
    pub fn bytes(&self, row: usize) -> Option<&[u8]> {
        assert!(!self.dtype().is_nested(), "the values of a {} are in its children", self.dtype());
        let start = |row: usize| match self.dtype().element() {
            Some(element) => row * element.width(),
            None => self.offset(row),
        };
        self.is_valid(row).then(|| &self.part(Part::Values)[start(row)..start(row + 1)])
    }

    /// A struct's fields, or a list's elements. What they hold under a null is arbitrary.
    pub fn children(&self) -> &[Self] {
        &self.children
    }

    /// The rows of a list's child that make up one of its own; `None` for a null.
    pub fn element_rows(&self, row: usize) -> Option<Range<usize>> {
        assert_eq!(self.dtype(), DType::LIST, "only a list has elements");
        self.is_valid(row).then(|| self.offset(row)..self.offset(row + 1))
    }

    fn offset(&self, index: usize) -> usize {
        bytemuck::pod_read_unaligned::<u32>(&self.part(Part::Offsets)[index * 4..][..4]) as usize
    }

    pub fn part(&self, part: Part) -> &[u8] {
        &self.parts[part as usize]
    }

    pub(crate) fn part_mut(&mut self, part: Part) -> &mut [u8] {
        &mut self.parts[part as usize]
    }
}

fn assert_width<T>(dtype: DType) {
    let width = dtype.element().map(|element| element.width());
    assert_eq!(
        width,
        Some(size_of::<T>()),
        "{dtype} is not stored as {}",
        std::any::type_name::<T>()
    );
}
