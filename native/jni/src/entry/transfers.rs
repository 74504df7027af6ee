//! Copying columns between Java arrays and the backend's memory, with no buffer in between.

use jni::objects::{JClass, JLongArray, JObject, JObjectArray};
use jni::sys::{jint, jlong};
use jni::{Env, EnvUnowned, jni_mangle};
use warpfold::{Column, DType, Element, Error, Part, PartSink, Shape};

use crate::arrays::{self, JavaArray};
use crate::engine::engine;
use crate::guard::{Result, guarded};
use crate::{handles, results, wire};

#[jni_mangle("dev.warpfold.NativeTransfers")]
pub fn import_arrays<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    dtype: jlong,
    rows: jint,
    string_bytes: jint,
    values: JObject<'l>,
    offsets: JObject<'l>,
    validity: JObject<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let shape = Shape {
            dtype: wire::dtype(dtype)?,
            rows: wire::size(rows, "rows")?,
            string_bytes: wire::size(string_bytes, "the string bytes")?,
            nullable: !validity.is_null(),
        };
        import(env, shape, [values, offsets, validity], &[])
    })
}

/// A list if there are offsets, and a struct if not.
#[jni_mangle("dev.warpfold.NativeTransfers")]
pub fn import_parent<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    rows: jint,
    offsets: JObject<'l>,
    validity: JObject<'l>,
    children: JLongArray<'l>,
) -> JLongArray<'l> {
    guarded(env, |env| {
        let dtype = if offsets.is_null() { DType::STRUCT } else { DType::LIST };
        let rows = wire::size(rows, "rows")?;
        let shape = Shape { dtype, rows, string_bytes: 0, nullable: !validity.is_null() };
        let children = handles::columns(&arrays::to_vec(env, &children)?)?;
        import(env, shape, [JObject::null(), offsets, validity], &children)
    })
}

fn import<'l>(
    env: &mut Env<'l>,
    shape: Shape,
    [values, offsets, validity]: [JObject<'l>; 3],
    children: &[Column],
) -> Result<JLongArray<'l>> {
    let cast = |object, part| arrays::cast(env, object, element(shape, part));
    let parts = [
        cast(values, Part::Values)?,
        cast(offsets, Part::Offsets)?,
        cast(validity, Part::Validity)?,
    ];
    let column = engine()?.import_parent(shape, children, &mut |part, at, chunk| {
        parts[part as usize].read(env, at, chunk).map_err(copy_failed)
    })?;
    results::give(env, vec![column])
}

/// The values, offsets and validity of a range of rows, with null for a part that it lacks.
#[jni_mangle("dev.warpfold.NativeTransfers")]
pub fn export_arrays<'l>(
    env: EnvUnowned<'l>,
    _: JClass<'l>,
    column: jlong,
    start: jint,
    end: jint,
) -> JObjectArray<'l> {
    guarded(env, |env| {
        let (column, engine) = (handles::column(column)?, engine()?);
        let rows = wire::size(start, "start")?..wire::size(end, "end")?;
        let column =
            if rows == (0..column.rows()) { column } else { engine.slice(&column, rows)? };
        let column = engine.compact(&column)?;
        fill_arrays(env, Shape::of(&column), |_, sink| Ok(engine.export(&column, sink)?))
    })
}

/// Makes the arrays of a column, which `export` then fills.
pub(super) fn fill_arrays<'l>(
    env: &mut Env<'l>,
    shape: Shape,
    export: impl FnOnce(&Env, &mut PartSink) -> Result<()>,
) -> Result<JObjectArray<'l>> {
    let result = JObjectArray::<JObject>::new(env, 3, JObject::null())?;
    let mut parts: [Option<JavaArray>; 3] = Default::default();
    for part in [Part::Values, Part::Offsets, Part::Validity] {
        if part == Part::Values || shape.bytes(part) > 0 {
            let array = arrays::allocate(env, shape.bytes(part), element(shape, part))?;
            result.set_element(env, part as usize, array.as_object())?;
            parts[part as usize] = Some(array);
        }
    }
    export(env, &mut |part, at, chunk| match &parts[part as usize] {
        Some(array) => array.write(env, at, chunk).map_err(copy_failed),
        None => Err(Error::Internal(format!("{shape:?} has no {part:?}"))),
    })?;
    Ok(result)
}

fn element(shape: Shape, part: Part) -> Element {
    match part {
        Part::Values => shape.dtype.element().unwrap_or(Element::U8),
        Part::Offsets => Element::I32,
        Part::Validity => Element::U8,
    }
}

pub(super) fn copy_failed(error: jni::errors::Error) -> Error {
    Error::InvalidArgument(format!("a Java array does not match its column: {error}"))
}
