//! Arrow's C Data Interface. The JUnit tests check it against Arrow's Java library; these cover what
//! that cannot produce: offsets, unaligned buffers and malformed structs.

use std::panic::RefUnwindSafe;
use std::ptr::NonNull;
use std::sync::Arc;

use arrow_buffer::{Buffer, NullBuffer};
use arrow_data::{ArrayData, ArrayDataBuilder, ByteView};
use arrow_schema::{DataType, Field, TimeUnit};
use bytemuck::Pod;
use warpfold::{
    Aggregation, BackendKind, Column, DType, Engine, FFI_ArrowArray, FFI_ArrowSchema, GroupBy,
    GroupByOptions, HostColumn, MAX_DEPTH, OrderBy, Result, StringFormat, TypeId,
};

use super::tree::{Tree, Type};
use super::{for_columns_of, for_each_column};
use crate::support::{Target, Value, check_error, one_of_each_element, succeed};

fn array(data_type: DataType, rows: usize, buffers: &[Buffer]) -> ArrayDataBuilder {
    ArrayData::builder(data_type).len(rows).buffers(buffers.to_vec())
}

fn unchecked(builder: ArrayDataBuilder) -> ArrayData {
    // SAFETY: the data is only put into the C structs.
    unsafe { builder.build_unchecked() }
}

fn buffer<T: Pod>(values: &[T]) -> Buffer {
    bytemuck::cast_slice::<_, u8>(values).into()
}

fn unaligned<T: Pod>(values: &[T]) -> Buffer {
    buffer(&[&[0_u8], bytemuck::cast_slice(values)].concat()).slice(1)
}

fn nulls(valid: &[u8]) -> Option<NullBuffer> {
    Some(valid.iter().map(|&flag| flag == 1).collect())
}

fn item(data_type: DataType) -> Arc<Field> {
    Field::new("item", data_type, true).into()
}

fn ints(values: &[i32]) -> ArrayData {
    unchecked(array(DataType::Int32, values.len(), &[buffer(values)]))
}

fn import_as(engine: &Engine, data_type: &DataType, data: ArrayData) -> Result<Column> {
    let schema = FFI_ArrowSchema::try_from(data_type).unwrap();
    // SAFETY: each test's buffers are as long as its rows and last offset say.
    unsafe { engine.import_arrow(&schema, FFI_ArrowArray::new(&data)) }
}

fn import(engine: &Engine, builder: ArrayDataBuilder) -> Result<Column> {
    let data = unchecked(builder);
    import_as(engine, &data.data_type().clone(), data)
}

fn round_trip(engine: &Engine, column: &Column) -> Result<Column> {
    round_trip_as(engine, column, StringFormat::Binary)
}

fn round_trip_as(engine: &Engine, column: &Column, format: StringFormat) -> Result<Column> {
    let (schema, array) = engine.export_arrow_as(column, "x", format)?;
    // SAFETY: the structs are as exported.
    unsafe { engine.import_arrow(&schema, array) }
}

/// Rows as in `[1 null] {a 2}`.
fn text(engine: &Engine, column: Result<Column>) -> String {
    fn show(tree: &Tree) -> String {
        match tree {
            Tree::Null => "null".into(),
            Tree::Leaf(DType::STRING, text) => String::from_utf8_lossy(text.text()).into(),
            Tree::Leaf(_, number) => number.bits().to_string(),
            Tree::Parts(parts) => format!("[{}]", line(parts)),
        }
    }
    fn line(trees: &[Tree]) -> String {
        trees.iter().map(show).collect::<Vec<_>>().join(" ")
    }
    line(&Tree::rows_of(&succeed(column.and_then(|column| engine.download(&column)), "import")))
}

pub fn round_trips(target: &Target) {
    let engine = target.engine();
    let test = |_: &mut _, ty: &Type, rows: &[Tree], column: Column| {
        ty.check(engine, round_trip(engine, &column), rows, "round trip");
        if !column.dtype().is_nested() {
            let back = round_trip(engine, &engine.dictionary_encode(&column).unwrap());
            assert!(back.as_ref().is_ok_and(Column::is_dictionary), "{back:?}");
            ty.check(engine, back, rows, "round trip of a dictionary");
        }
    };
    for_each_column(engine, test);
    let times = (12..=21).filter(|&id| id != TypeId::DurationDays as i32);
    let times = times.map(|id| DType::new(TypeId::from_id(id).unwrap(), 0).unwrap());
    for dtype in one_of_each_element().into_iter().chain(times).chain([DType::BOOL8]) {
        for_columns_of(engine, &Type::Flat(dtype), test);
    }
}

pub fn widened_exports(target: &Target) {
    let engine = target.engine();
    let id = |id| DType::new(id, 0).unwrap();
    for (from, to, factor) in [
        (DType::decimal32(-2), DType::decimal128(-2), 1),
        (DType::decimal64(3), DType::decimal128(3), 1),
        (id(TypeId::DurationDays), id(TypeId::DurationSeconds), 86_400),
    ] {
        for_columns_of(engine, &Type::Flat(from), |_, _, rows, column| {
            let widen = |row: &Tree| match row {
                Tree::Leaf(_, value) => Tree::Leaf(to, Value::Int(value.bits() * factor)),
                null => null.clone(),
            };
            let wanted: Vec<_> = rows.iter().map(widen).collect();
            Type::Flat(to).check(engine, round_trip(engine, &column), &wanted, "widening");
        });
    }
    let tiny = Column::empty(DType::decimal64(-128));
    check_error(engine.export_arrow(&tiny, "x"), "Unsupported", "scale -128", "scale");
}

/// Bytes that are not UTF-8 are refused where a row shows them, and left out where none does.
pub fn text_is_checked(target: &Target) {
    let engine = target.engine();
    let as_text = |column: &Column| round_trip_as(engine, column, StringFormat::Utf8);
    let upload = |host: HostColumn| succeed(engine.upload(&host), "uploading");
    let slice = |column: &Column, rows| succeed(engine.slice(column, rows), "slicing");
    // Together the middle two are the text "é".
    let strings = || HostColumn::from_strings([&b"\xC3\xA4"[..], b"b", b"\xC3", b"\xA9", b"c"]);
    let lists = || HostColumn::from_lists(&[0, 2, 2, 4, 5], strings());
    let structs = || HostColumn::from_fields(5, vec![strings()]);
    let dictionary = succeed(engine.dictionary_encode(&upload(strings())), "encoding");

    let refused = [
        (upload(strings()), 2),
        (slice(&upload(strings()), 3..5), 0),
        (upload(strings().with_validity(|row| row != 2)), 3),
        (slice(&upload(lists()), 1..4), 1),
        (upload(structs().with_validity(|row| row != 2)), 3),
        (slice(&dictionary, 1..3), 1),
    ];
    for (column, row) in refused {
        let message = format!("row {row} of column \"x\" holds a string that is not UTF-8");
        check_error(as_text(&column), "InvalidArgument", &message, column.type_name());
    }

    let is_text = |row| !(2..4).contains(&row);
    let accepted = [
        (upload(strings().with_validity(is_text)), "ä b null null c"),
        (slice(&upload(strings()), 4..5), "c"),
        (upload(lists().with_validity(|row| row != 2)), "[ä b] [] null [c]"),
        (upload(structs().with_validity(is_text)), "[ä] [b] null null [c]"),
        (slice(&dictionary, 0..2), "ä b"),
    ];
    for (column, wanted) in accepted {
        assert_eq!(text(engine, as_text(&column)), wanted);
    }
    let hidden = as_text(&upload(strings().with_validity(is_text)));
    assert_eq!(succeed(hidden, "a round trip").string_bytes(), 4);
}

/// Any byte may lie under a null, and must not reach the bits of other rows.
pub fn booleans_beside_nulls(target: &Target) {
    let engine = target.engine();
    let flags = HostColumn::from_values(DType::BOOL8, &[0_u8; 2]).with_validity(|row| row == 1);
    let hosts = [HostColumn::from_values(DType::INT32, &[1, 2]), flags];
    let table = hosts.map(|host| succeed(engine.upload(&host), "uploading"));
    let options = GroupByOptions { sorted_output: true, ..GroupByOptions::default() };
    let request = GroupBy { keys: vec![0], aggregations: vec![(1, Aggregation::MIN)], options };
    let least = succeed(engine.group_by(&table, &request), "grouping").columns.remove(1);
    assert_eq!(text(engine, round_trip(engine, &least)), "null 0");
}

pub fn slices(target: &Target) {
    let engine = target.engine();
    let check = |builder, wanted| assert_eq!(text(engine, import(engine, builder)), wanted);
    let (letters, numbers) = (buffer(b"abcdefghij"), ints(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 10]));
    let counts: Vec<i64> = (0..14).collect();
    for make in [buffer, unaligned] {
        let longs = array(DataType::Int64, 3, &[make(&counts)]);
        check(longs.offset(11).nulls(nulls(&[1, 0, 1])), "11 null 13");
        let large = [make(&[0, 1, 3, 3, 7]), letters.clone()];
        check(array(DataType::LargeUtf8, 3, &large).offset(1), "bc  defg");
        let lists = array(DataType::LargeList(item(DataType::Int32)), 2, &[make(&[0, 1, 3, 4])]);
        check(lists.offset(1).add_child_data(numbers.slice(2, 8)), "[4 5] [6]");
    }
    for make in [buffer, unaligned] {
        let strings = || array(DataType::Utf8, 2, &[make(&[0, 2, 5, 6]), letters.clone()]);
        check(strings(), "ab cde");
        check(strings().offset(1).nulls(nulls(&[1, 0])), "cde null");
        let lists = array(DataType::List(item(DataType::Int32)), 2, &[make(&[0, 2, 2, 5])]);
        check(lists.offset(1).add_child_data(numbers.clone()), "[] [3 4 5]");
    }
    check(array(DataType::Boolean, 4, &[buffer(&[0b1000_0000_u8, 0b10])]).offset(6), "0 1 0 1");
    check(array(DataType::FixedSizeBinary(3), 2, &[letters]).offset(1), "def ghi");
    let pairs = array(DataType::FixedSizeList(item(DataType::Int32), 2), 2, &[]);
    check(pairs.offset(3).add_child_data(numbers.clone()), "[7 8] [9 10]");
    let times = array(DataType::Time32(TimeUnit::Second), 1, &[buffer(&[5, 86_399])]);
    check(times.offset(1), "86399");

    // A struct's offset adds to its fields' own.
    let fields = DataType::Struct([item(DataType::Int32)].into());
    let structs = || array(fields.clone(), 2, &[]).offset(3).add_child_data(numbers.slice(4, 6));
    check(structs().nulls(nulls(&[0, 1])), "null [9]");
    let schema = FFI_ArrowSchema::try_from(&fields).unwrap();
    let batch = |builder| {
        // SAFETY: the field has the rows that the struct needs.
        unsafe { engine.import_arrow_batch(&schema, FFI_ArrowArray::new(&unchecked(builder))) }
    };
    assert_eq!(text(engine, batch(structs()).map(|mut table| table.remove(0))), "8 9");
    check_error(batch(structs().nulls(nulls(&[0, 1]))), "InvalidArgument", "null rows", "batch");
}

fn dictionary<I: Pod>(index: DataType, indices: &[I], values: ArrayData) -> ArrayDataBuilder {
    let data_type = DataType::Dictionary(index.into(), values.data_type().clone().into());
    array(data_type, indices.len(), &[buffer(indices)]).add_child_data(values)
}

fn views(views: &[u128], data: &[u8]) -> ArrayDataBuilder {
    array(DataType::Utf8View, views.len(), &[buffer(views), buffer(data)])
}

fn view(buffer_index: u32, offset: u32, length: u32) -> u128 {
    ByteView { length, prefix: 0, buffer_index, offset }.into()
}

pub fn dictionaries_and_views(target: &Target) {
    let engine = target.engine();
    let check = |builder, wanted| assert_eq!(text(engine, import(engine, builder)), wanted);
    // Out of order, repeated and null: none of which a dictionary of ours may be.
    let values = unchecked(ints(&[9, 4, 0, 9]).into_builder().nulls(nulls(&[1, 1, 0, 1])));
    let whole = || dictionary(DataType::Int8, &[1_i8, 3, -7, 2, 0, 1], values.clone());
    let rows = || whole().offset(1).len(5).nulls(nulls(&[1, 0, 1, 1, 1]));
    check(rows(), "9 null null 9 4");
    let order = [OrderBy::asc(0)];
    let sorted = import(engine, rows()).and_then(|column| engine.sort_order(&[column], &order));
    assert_eq!(text(engine, sorted), "4 0 3 1 2");
    check(dictionary(DataType::UInt64, &[1_u64, 0], values.clone()), "4 9");
    check(dictionary(DataType::Int32, &[5], ints(&[])).nulls(nulls(&[0])), "null");
    let lists = array(DataType::List(item(DataType::Int32)), 2, &[buffer(&[0, 1, 4])]);
    let lists = unchecked(lists.add_child_data(values));
    check(dictionary(DataType::UInt16, &[1_u16, 0], lists), "[4 null 9] [9]");

    let inline = u128::from_le_bytes(*b"\x0c\0\0\0twelve bytes");
    let rows = views(&[0, view(0, 2, 13), view(8, 0, 99), inline], b"..thirteen long");
    check(rows.offset(1).len(3).nulls(nulls(&[1, 0, 1])), "thirteen long null twelve bytes");
    // Several of the chunks in which a GPU is sent them.
    let long: Vec<u8> = (0..1_000_003_u32).map(|at| b'a' + (at % 23) as u8).collect();
    let many = text(engine, import(engine, views(&[view(0, 0, long.len() as u32); 7], &long)));
    assert!(many.split(' ').map(str::as_bytes).eq([&long[..]; 7]));
}

pub fn malformed(target: &Target) {
    let engine = target.own_engine(|_| {});
    let refuse = |builder, class, text| check_error(import(&engine, builder), class, text, text);
    let invalid = |builder, text| refuse(builder, "InvalidArgument", text);
    let strings = |offsets: [i32; 3]| array(DataType::Utf8, 2, &[buffer(&offsets), buffer(b"ab")]);
    invalid(strings([0, i32::MAX, 2]), "offset 2 is 2");
    invalid(strings([-1, 0, 2]), "offset 0 is -1");
    let large =
        |offsets: [i64; 2]| array(DataType::LargeUtf8, 1, &[buffer(&offsets), buffer(b"a")]);
    invalid(large([0, i64::MIN]), "offset 1 is -");
    refuse(large([0, 1 << 31]), "SizeOverflow", "string bytes");
    let lists = || array(DataType::List(item(DataType::Int32)), 1, &[buffer(&[0, 3])]);
    invalid(lists().add_child_data(ints(&[1, 2])), "has 2 rows; its parent needs 3");
    invalid(lists(), "0 children");
    let structs = array(DataType::Struct([item(DataType::Int32)].into()), 2, &[]);
    invalid(structs.offset(1).add_child_data(ints(&[1, 2])), "its parent needs 3");
    invalid(dictionary(DataType::Int32, &[0, 2], ints(&[7, 8])), "row 1 is 2; there are 2");
    invalid(dictionary(DataType::Int8, &[-1_i8], ints(&[7])), "row 0 is -1");
    invalid(dictionary(DataType::UInt64, &[1_u64 << 32], ints(&[7])), "is 4294967296");
    for outside in [view(1, 0, 13), view(0, 8, 13), view(0, u32::MAX, 13), view(0, 0, u32::MAX)] {
        invalid(views(&[0, outside], &[0; 20]), "view of row 1");
    }
    invalid(ints(&[1]).into_builder().len(usize::MAX), "length -1");
    invalid(ints(&[1]).into_builder().offset(usize::MAX), "offset -1");
    refuse(ints(&[1]).into_builder().len(1 << 31), "SizeOverflow", "rows");
    refuse(array(DataType::Float16, 1, &[buffer(&[0_u16])]), "Unsupported", "Float16");

    let mistyped = |data_type, text| {
        check_error(import_as(&engine, &data_type, ints(&[1])), "InvalidArgument", text, text);
    };
    mistyped(DataType::Utf8, "has 2 buffers");
    let encoded = DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into());
    mistyped(encoded, "lacks its dictionary");
    mistyped((0..=MAX_DEPTH).fold(DataType::Int32, |t, _| DataType::List(item(t))), "limit of 64");
    let (schema, array) = engine.export_arrow(&Column::empty(DType::INT8), "x").unwrap();
    for (schema, array) in [(FFI_ArrowSchema::empty(), array), (schema, FFI_ArrowArray::empty())] {
        // SAFETY: a released struct points at nothing.
        let result = unsafe { engine.import_arrow(&schema, array) };
        check_error(result, "InvalidArgument", "released", "released");
    }
    assert_eq!(engine.memory().live_bytes(), 0);
}

/// A buffer that holds a reference to `owner` until the array that has it is released.
fn watched<T: Pod + Send + Sync + RefUnwindSafe>(owner: &Arc<[T; 3]>) -> Buffer {
    let start = NonNull::from(&**owner).cast();
    // SAFETY: the clone keeps those bytes alive.
    unsafe { Buffer::from_custom_allocation(start, size_of::<[T; 3]>(), owner.clone()) }
}

pub fn sharing_and_release(target: &Target) {
    let engine = target.own_engine(|_| {});
    let shares = engine.backend() == BackendKind::Cpu;
    let values = Arc::new([7_i64, 8, 9]);
    let column = import(&engine, array(DataType::Int64, 3, &[watched(&values)])).unwrap();
    assert_eq!(engine.memory().live_bytes() == 0, shares);
    let (_, exported) = engine.export_arrow(&engine.slice(&column, 1..3).unwrap(), "x").unwrap();
    drop(column);
    assert_eq!(exported.buffer(1).cast() == &raw const values[1], shares);
    assert_eq!(Arc::strong_count(&values), 1 + usize::from(shares));
    drop(exported);
    assert_eq!((Arc::strong_count(&values), engine.memory().live_bytes()), (1, 0));

    let offsets = Arc::new([0, 2, 1]);
    let refused = import(&engine, array(DataType::Utf8, 2, &[watched(&offsets), buffer(b"ab")]));
    assert!(refused.is_err() && Arc::strong_count(&offsets) == 1);
}
