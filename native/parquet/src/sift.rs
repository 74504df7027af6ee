//! A footer with only the fields that we use, each of the type that the format gives it.
//!
//! The `parquet` crate reads a field by its ID, whatever its type. Some writers have put fields of
//! their own at IDs that the format has since taken, and Thrift's rule is to skip those.

use self::Form::*;
use crate::thrift::{BINARY, BYTE, FALSE, Fault, I16, I64, LIST, Parse, STRUCT, TRUE, Thrift};

type Fields = &'static [(i64, Form)];

enum Form {
    Flag,
    Byte,
    Integer,
    Binary,
    Struct(Fields),
    /// A member that is not listed is kept, without its fields.
    Union(Fields),
    /// Of structs or unions.
    List(&'static Form),
    /// A list of `i32` enums that must be there, and whose values we do not need.
    Emptied,
}

const EMPTY_I32_LIST: u8 = 5;
const TIME: Form = Struct(&[(1, Flag), (2, Union(&[]))]);
const LOGICAL_TYPE: Form = Union(&[
    (5, Struct(&[(1, Integer), (2, Integer)])),
    (7, TIME),
    (8, TIME),
    (10, Struct(&[(1, Byte), (2, Flag)])),
]);
const SCHEMA_ELEMENT: Form = Struct(&[
    (1, Integer), // type
    (2, Integer), // type_length
    (3, Integer), // repetition_type
    (4, Binary),  // name
    (5, Integer), // num_children
    (6, Integer), // converted_type
    (7, Integer), // scale
    (8, Integer), // precision
    (10, LOGICAL_TYPE),
]);
const STATISTICS: Form = Struct(&[
    (1, Binary),  // max
    (2, Binary),  // min
    (3, Integer), // null_count
    (5, Binary),  // max_value
    (6, Binary),  // min_value
    (7, Flag),    // is_max_value_exact
    (8, Flag),    // is_min_value_exact
    (9, Integer), // nan_count
]);
const COLUMN_METADATA: Form = Struct(&[
    (1, Integer),  // type
    (2, Emptied),  // encodings
    (4, Integer),  // codec
    (5, Integer),  // num_values
    (6, Integer),  // total_uncompressed_size
    (7, Integer),  // total_compressed_size
    (9, Integer),  // data_page_offset
    (11, Integer), // dictionary_page_offset
    (12, STATISTICS),
    (16, Struct(&[(1, Integer)])), // size_statistics
]);
const COLUMN_CHUNK: Form = Struct(&[
    (1, Binary),  // file_path
    (2, Integer), // file_offset
    (3, COLUMN_METADATA),
    (4, Integer),     // offset_index_offset
    (5, Integer),     // offset_index_length
    (6, Integer),     // column_index_offset
    (7, Integer),     // column_index_length
    (8, Struct(&[])), // crypto_metadata
]);
const ROW_GROUP: Form = Struct(&[(1, List(&COLUMN_CHUNK)), (2, Integer), (3, Integer)]);
const FILE_METADATA: Form = Struct(&[
    (1, Integer), // version
    (2, List(&SCHEMA_ELEMENT)),
    (3, Integer), // num_rows
    (4, List(&ROW_GROUP)),
    (5, List(&Struct(&[(1, Binary), (2, Binary)]))), // key_value_metadata
    (6, Binary),                                     // created_by
    (7, List(&Union(&[]))),                          // column_orders
]);

/// Every list in the result is as long as it says.
pub(crate) fn footer(bytes: &[u8]) -> Parse<Vec<u8>> {
    let mut sifted = Vec::new();
    FILE_METADATA.copy(&mut Thrift::new(bytes), STRUCT, &mut sifted)?;
    Ok(sifted)
}

impl Form {
    fn takes(&self, ty: u8) -> bool {
        matches!(
            (self, ty),
            (Flag, TRUE | FALSE)
                | (Byte, BYTE)
                | (Integer, I16..=I64)
                | (Binary, BINARY)
                | (Struct(_) | Union(_), STRUCT)
                | (List(_) | Emptied, LIST)
        )
    }

    fn copy(&self, thrift: &mut Thrift, ty: u8, out: &mut Vec<u8>) -> Parse<()> {
        match self {
            Flag | Byte | Integer | Binary => {
                let start = thrift.rest;
                thrift.skip(ty)?;
                out.extend(&start[..start.len() - thrift.rest.len()]);
            }
            Struct(fields) | Union(fields) => {
                let other = matches!(self, Union(_)).then_some(&Struct(&[]));
                thrift.fields(ty, |thrift, id, ty| {
                    let form = fields.iter().find(|it| it.0 == id).map(|it| &it.1).or(other);
                    let Some(form) = form.filter(|it| it.takes(ty)) else { return thrift.skip(ty) };
                    out.push(ty);
                    put(2 * usize::from(u16::try_from(id).map_err(|_| Fault::Malformed)?), out);
                    form.copy(thrift, ty, out)
                })?;
                out.push(0);
            }
            List(form) => {
                let mut elements = Vec::new();
                let count = thrift.collect(ty, |it, ty| form.copy(it, ty, &mut elements))?.len();
                // The long form of a header, which any count may take.
                out.push(0xf0 | STRUCT);
                put(count, out);
                out.extend(elements);
            }
            Emptied => {
                thrift.skip(ty)?;
                out.push(EMPTY_I32_LIST);
            }
        }
        Ok(())
    }
}

fn put(mut varint: usize, out: &mut Vec<u8>) {
    while varint >= 0x80 {
        out.push(varint as u8 | 0x80);
        varint >>= 7;
    }
    out.push(varint as u8);
}
