//! The full type of a column. A [`DType`] says only LIST or STRUCT; the children say of what.

use std::sync::Arc;

use crate::{Buffer, Column, DType, Layout, Result, Validity, invalid};

/// The most lists and structs that may lie one within another.
pub const MAX_DEPTH: usize = 64;

/// Refuses a list or struct of these children if it would nest too deep.
pub fn check_depth(children: &[Column]) -> Result<()> {
    match depth_above(children) {
        ..=MAX_DEPTH => Ok(()),
        depth => Err(invalid!("the type nests {depth} deep; the limit is {MAX_DEPTH}")),
    }
}

fn depth_above(children: &[Column]) -> usize {
    let depth = |child: &Column| match child.dtype().is_nested() {
        true => depth_above(child.stored_children()),
        false => 0,
    };
    1 + children.iter().map(depth).max().unwrap_or(0)
}

impl Column {
    /// A STRUCT of plain `fields` that have `rows` rows each.
    pub fn of_fields(rows: usize, fields: Vec<Self>, validity: Option<Validity>) -> Self {
        // SAFETY: a struct has no offsets, and its fields' lengths are checked.
        unsafe { Self::new(DType::STRUCT, rows, Layout::Struct(fields.into()), validity) }
    }

    /// A struct's fields, or all the elements that a list shares with its slices.
    pub fn stored_children(&self) -> &[Self] {
        match self.layout() {
            Layout::List { elements, .. } => std::slice::from_ref(elements),
            Layout::Struct(fields) => fields,
            _ => &[],
        }
    }

    /// No rows, of this column's full type.
    pub fn emptied(&self) -> Self {
        match self.layout() {
            Layout::List { elements, .. } => {
                let elements = Arc::new(elements.emptied());
                let layout = Layout::List { offsets: Buffer::default(), span: 0..0, elements };
                // SAFETY: there are no offsets.
                unsafe { Self::new(DType::LIST, 0, layout, None) }
            }
            Layout::Struct(fields) => {
                Self::of_fields(0, fields.iter().map(Self::emptied).collect(), None)
            }
            _ => Self::empty(self.dtype()),
        }
    }

    pub fn has_type_of(&self, other: &Self) -> bool {
        let (ours, theirs) = (self.stored_children(), other.stored_children());
        self.dtype() == other.dtype()
            && ours.len() == theirs.len()
            && ours.iter().zip(theirs).all(|(ours, theirs)| ours.has_type_of(theirs))
    }

    /// For example `LIST<STRUCT<INT32, STRING>>`.
    pub fn type_name(&self) -> String {
        if !self.dtype().is_nested() {
            return self.dtype().to_string();
        }
        let children: Vec<_> = self.stored_children().iter().map(Self::type_name).collect();
        format!("{}<{}>", self.dtype(), children.join(", "))
    }
}
