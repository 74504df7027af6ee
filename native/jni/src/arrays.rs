//! Copying between Java's primitive arrays and bytes, whatever the element.

use bytemuck::Pod;
use jni::Env;
use jni::objects::{JObject, JPrimitiveArray, Reference, TypeArray};
use jni::sys::jsize;
use warpfold::{Element, Error};

use crate::guard::Result;

/// The JVM cannot collect garbage during one copy, so long ones are cut up. No array is ever
/// pinned: before Java 22 that locks out the collector, and a busy heap then runs out.
const COPY_BYTES: usize = 1 << 20;

pub fn to_vec<T: TypeArray + Pod>(env: &Env, array: &JPrimitiveArray<T>) -> Result<Vec<T>> {
    let mut values = vec![T::zeroed(); array.len(env)?];
    array.get_region(env, 0, &mut values)?;
    Ok(values)
}

/// A Java array addressed in bytes. Offsets, lengths and addresses are multiples of its element's
/// size; bounds are checked.
pub trait ByteAddressed {
    fn read(&self, env: &Env, at: usize, into: &mut [u8]) -> jni::errors::Result<()>;
    fn write(&self, env: &Env, at: usize, from: &[u8]) -> jni::errors::Result<()>;
    fn as_object(&self) -> &JObject<'_>;
}

impl<T: TypeArray + Pod> ByteAddressed for JPrimitiveArray<'_, T> {
    fn read(&self, env: &Env, at: usize, into: &mut [u8]) -> jni::errors::Result<()> {
        for (piece, at) in into.chunks_mut(COPY_BYTES).zip((at..).step_by(COPY_BYTES)) {
            self.get_region(env, index::<T>(at)?, bytemuck::cast_slice_mut(piece))?;
        }
        Ok(())
    }

    fn write(&self, env: &Env, at: usize, from: &[u8]) -> jni::errors::Result<()> {
        for (piece, at) in from.chunks(COPY_BYTES).zip((at..).step_by(COPY_BYTES)) {
            self.set_region(env, index::<T>(at)?, bytemuck::cast_slice(piece))?;
        }
        Ok(())
    }

    fn as_object(&self) -> &JObject<'_> {
        self
    }
}

fn index<T>(bytes: usize) -> jni::errors::Result<jsize> {
    jsize::try_from(bytes / size_of::<T>()).map_err(|_| jni::errors::Error::IndexOutOfBounds)
}

pub type JavaArray<'l> = Box<dyn ByteAddressed + 'l>;

/// Calls a function that is generic over the Java primitive in which `Storage.java` keeps an
/// element. A 128-bit value takes two longs.
macro_rules! with_primitive {
    ($element:expr, $function:ident($($argument:expr),*)) => {
        match $element {
            Element::I8 | Element::U8 => $function::<i8>($($argument),*),
            Element::I16 | Element::U16 => $function::<i16>($($argument),*),
            Element::I32 | Element::U32 => $function::<i32>($($argument),*),
            Element::I64 | Element::U64 | Element::I128 => $function::<i64>($($argument),*),
            Element::F32 => $function::<f32>($($argument),*),
            Element::F64 => $function::<f64>($($argument),*),
        }
    };
}

const _: () = assert!(cfg!(target_endian = "little"), "Java keeps the low long of an i128 first");

/// Refuses an object that is not an array of the element's primitive. Null fails when it is used.
pub fn cast<'l>(env: &Env<'l>, object: JObject<'l>, element: Element) -> Result<JavaArray<'l>> {
    fn cast_to<'l, T: TypeArray + Pod>(env: &Env<'l>, object: JObject<'l>) -> Result<JavaArray<'l>>
    where
        JPrimitiveArray<'l, T>: Reference<Kind<'l> = JPrimitiveArray<'l, T>>,
    {
        Ok(Box::new(env.cast_local::<JPrimitiveArray<'l, T>>(object)?))
    }
    with_primitive!(element, cast_to(env, object))
}

pub fn allocate<'l>(env: &mut Env<'l>, bytes: usize, element: Element) -> Result<JavaArray<'l>> {
    fn allocate_of<'l, T: TypeArray + Pod>(
        env: &mut Env<'l>,
        bytes: usize,
    ) -> Result<JavaArray<'l>> {
        let length = bytes / size_of::<T>();
        if length > jsize::MAX as usize {
            let limit = jsize::MAX;
            let message = format!("this column needs {length} elements; a Java array has {limit}");
            return Err(Error::SizeOverflow(message).into());
        }
        Ok(Box::new(JPrimitiveArray::<T>::new(env, length)?))
    }
    with_primitive!(element, allocate_of(env, bytes))
}
