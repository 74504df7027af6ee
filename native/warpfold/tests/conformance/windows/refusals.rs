//! Requests that are refused, beyond those of the case files.

use warpfold::{
    Aggregation, Bound, DType, Frame, NanEquality, NullEquality, NullPolicy, OverWindow, Windows,
};

use crate::support::{Data, RAMP, Target, check, check_error, succeed};

pub fn refusals(target: &Target) {
    let engine = target.engine();
    let column = |dtype, rows| Data::integers(dtype, 0..rows).upload(engine);
    let table = [column(DType::INT32, 4), column(DType::INT32, 3), column(DType::INT64, 4)];
    let over = |kind| OverWindow::new(0, kind, Frame::rows(2, 0));
    let with_defaults = |kind, column| OverWindow { defaults: Some(column), ..over(kind) };
    let frame = Frame { following: Bound::PerRow(1), ..Frame::rows(2, 0) };
    let sum = over(Aggregation::SUM);
    let refused = [
        (vec![], vec![], "at least one column and one aggregation"),
        (vec![1], vec![sum.clone()], "the key column has 3 rows; the window's input has 4"),
        (vec![3], vec![sum.clone()], "the key column is 3"),
        (vec![], vec![OverWindow { frame, ..sum }], "the following column has 3 rows"),
        (vec![], vec![with_defaults(Aggregation::lead(1), 1)], "the defaults column has 3 rows"),
        (vec![], vec![with_defaults(Aggregation::lag(1), 2)], "the defaults column is INT64"),
        (vec![], vec![with_defaults(Aggregation::MAX, 0)], "MAX was given defaults"),
    ];
    for (keys, aggregations, text) in refused {
        let result = engine.windows(&table, &Windows { keys, aggregations });
        check_error(result, "InvalidArgument", text, text);
    }
    let product = Windows { keys: vec![], aggregations: vec![over(Aggregation::PRODUCT)] };
    let text = "a window does not support PRODUCT of INT32";
    check_error(engine.windows(&table, &product), "Unsupported", text, text);
}

/// The refusal needs no memory to speak of.
pub fn too_much_collected(target: &Target) {
    let engine = target.own_engine(|settings| settings.memory_limit = Some(16 << 20));
    let table = [succeed(engine.sequence(DType::INT32, RAMP, 50_000), "a ramp")];
    let all = Frame { order: vec![], preceding: Bound::Unbounded, following: Bound::Unbounded };
    let over = OverWindow::new(0, Aggregation::collect_list(NullPolicy::Include), all.clone());
    let result = engine.windows(&table, &Windows { keys: vec![], aggregations: vec![over] });
    check_error(result, "SizeOverflow", "2500000000 values collected from windows", "collecting");

    // The sets of whole groups are judged by their own size, not by that of the frames.
    let set =
        Aggregation::collect_set(NullPolicy::Exclude, NullEquality::Equal, NanEquality::AllEqual);
    let table = [Data::integers(DType::INT32, vec![7; 50_000]).upload(&engine)];
    let aggregations = vec![OverWindow::new(0, set, all)];
    let sets = succeed(engine.windows(&table, &Windows { keys: vec![], aggregations }), "sets");
    let elements = engine.children(&sets[0]).map(|mut children| children.remove(0));
    check(&engine, elements, &Data::integers(DType::INT32, vec![7; 50_000]), None, "sets");
}
