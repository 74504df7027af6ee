//! Making a batch's columns from its leaves' values and levels.

use warpfold_core::expr::Type;
use warpfold_core::{Backend, Buffer, Column, DType, Element, Layout, Result, Validity, invalid};
use warpfold_ops::copying::repeat;
use warpfold_ops::gather::gather;

use crate::errors::{damaged, in_column};
use crate::host::{HostBuffer, mask};
use crate::leaf::{BatchLevels, LeafReader};
use crate::plan::{Plan, Reading};
use crate::request::Literal;
use crate::schema::Levels;
use crate::spread;
use crate::values::Values;

/// `leaves` are those of this field of the plan, and have been filled to `rows`.
pub(crate) fn assemble(
    backend: &dyn Backend,
    plan: &Plan,
    field: usize,
    leaves: &mut [LeafReader],
    rows: usize,
) -> Result<Column> {
    let finish =
        |leaf: &mut LeafReader| leaf.finish(backend).map_err(|it| in_column(leaf.path(), it));
    let leaves = leaves.iter_mut().map(finish).collect::<Result<_>>()?;
    let first = plan.spans[field].start;
    Assembler { backend, plan, first, leaves }.column(&plan.columns[field], rows)
}

struct Assembler<'a> {
    backend: &'a dyn Backend,
    plan: &'a Plan,
    /// The place in the plan of the first of `leaves`.
    first: usize,
    leaves: Vec<(BatchLevels, Option<Column>)>,
}

impl Assembler<'_> {
    fn column(&self, reading: &Reading, rows: usize) -> Result<Column> {
        match reading {
            Reading::Constant(ty, value) => constant(self.backend, ty, value.as_ref(), rows),
            Reading::Leaf(leaf) => {
                let column = self.leaves[leaf - self.first].1.clone().expect("it was wanted");
                self.check(*leaf, column.rows(), rows).map(|()| column)
            }
            Reading::Struct(leaf, node, fields) => {
                let validity = self.validity(*leaf, *node, rows)?;
                let fields = fields.iter().map(|field| self.column(field, rows));
                Ok(Column::of_fields(rows, fields.collect::<Result<_>>()?, validity))
            }
            Reading::List(leaf, node, element) => self.list(*leaf, *node, element, rows),
        }
    }

    /// The leaves of one struct must agree on the lists that it is in.
    fn check(&self, leaf: usize, found: usize, rows: usize) -> Result<()> {
        let error = || damaged!("it has {found} elements where its lists have {rows}");
        if found == rows { Ok(()) } else { Err(in_column(&self.plan.leaves[leaf].path, error())) }
    }

    fn validity(&self, leaf: usize, node: Levels, rows: usize) -> Result<Option<Validity>> {
        if self.plan.leaves[leaf].levels.valid == 0 {
            return Ok(None);
        }
        let mut scratch = HostBuffer::default();
        let levels = self.leaves[leaf - self.first].0.of_rows(self.backend, node, &mut scratch)?;
        self.check(leaf, levels.len(), rows)?;
        mask(self.backend, levels, node.valid)
    }

    fn list(&self, leaf: usize, node: Levels, element: &Reading, rows: usize) -> Result<Column> {
        let validity = self.validity(leaf, node, rows)?;
        let mut offsets = HostBuffer::zeroed::<u32>(self.backend, rows + 1)?;
        let (ends, mut row, mut count) = (offsets.typed_mut::<u32>(), 0, 0);
        for entry in self.leaves[leaf - self.first].0.entries() {
            row += usize::from(node.has_row(entry));
            count += usize::from(node.of_elements().has_row(entry));
            ends[row] = count as u32;
        }
        self.check(leaf, count - ends[0] as usize, count)?;
        let elements = self.column(element, count)?.into();
        let offsets =
            if rows == 0 { Buffer::default() } else { offsets.into_buffer(self.backend)? };
        let layout = Layout::List { offsets, elements, span: 0..count };
        // SAFETY: each offset is a running count from 0, and `column` gave that many elements.
        Ok(unsafe { Column::new(DType::LIST, rows, layout, validity) })
    }
}

pub(crate) fn empty(ty: &Type) -> Result<Column> {
    Ok(match (ty.dtype(), ty.element()) {
        (_, Some(element)) => {
            let elements = empty(element)?.into();
            let layout = Layout::List { offsets: Buffer::default(), elements, span: 0..0 };
            // SAFETY: there are no offsets.
            unsafe { Column::new(DType::LIST, 0, layout, None) }
        }
        (DType::LIST, None) => {
            return Err(invalid!("a list's type must say what its elements are"));
        }
        (DType::STRUCT, _) => {
            let fields = ty.fields().iter().map(|field| empty(&field.ty));
            Column::of_fields(0, fields.collect::<Result<_>>()?, None)
        }
        (dtype, _) => Column::empty(dtype),
    })
}

fn constant(
    backend: &dyn Backend,
    ty: &Type,
    value: Option<&Literal>,
    rows: usize,
) -> Result<Column> {
    let Some(value) = value else {
        let zeros = |bytes| HostBuffer::zeroed::<u8>(backend, bytes)?.into_buffer(backend);
        let validity = Validity::new(zeros(rows.div_ceil(8))?);
        let nowhere = Column::fixed(DType::INT32, zeros(4 * rows)?, Some(validity));
        return gather(backend, &empty(ty)?, &nowhere);
    };
    let dtype = ty.dtype();
    let bytes = match (value, dtype.element()) {
        (Literal::Bytes(bytes), _) if dtype == DType::STRING => bytes.clone(),
        (Literal::Float(value), Some(Element::F32)) => (*value as f32).to_le_bytes().into(),
        (Literal::Float(value), Some(Element::F64)) => value.to_le_bytes().into(),
        (&Literal::Integer(value), Some(element)) if holds(dtype, element, value) => {
            value.to_le_bytes()[..element.width()].into()
        }
        _ => return Err(invalid!("the constant {value:?} is not of type {ty}")),
    };
    let mut one = Values::new(dtype.element().map(Element::width));
    one.extend(backend, bytes.len(), std::iter::once(&bytes[..]))?;
    repeat(backend, &spread::column(backend, dtype, one, &[], 0)?, rows)
}

fn holds(dtype: DType, element: Element, value: i128) -> bool {
    let bits = if dtype == DType::BOOL8 { 1 } else { 8 * element.width() };
    match element.is_unsigned() {
        true => value >> bits == 0,
        false => !element.is_float() && matches!(value >> (bits - 1), 0 | -1),
    }
}
