//! Refuses an operation's first allocation, then its second, and so on.

use warpfold::{BackendChoice, Engine, Error};

use crate::inputs::{Inputs, digest};
use crate::operations::Family;

/// The larger takes several threads on the CPU, and on the GPU more than the kernels for few rows.
const SMALL: usize = 200;
const LARGE: usize = 70_000;

pub fn check(backend: BackendChoice, family: Family) {
    let engine = &crate::engine(backend, 3);
    sweep(engine, family, SMALL, usize::MAX);
    let on_gpu = backend == BackendChoice::Gpu;
    sweep(engine, family, LARGE, if on_gpu { 12 } else { 3 });
    assert_eq!(engine.memory().live_bytes(), 0);
}

/// Tries at most this many of each operation's allocations, evenly spread.
fn sweep(engine: &Engine, family: Family, rows: usize, most_tried: usize) {
    let (memory, inputs) = (engine.memory(), Inputs::new(engine, rows).unwrap());
    let untouched = digest(engine, &inputs.all());
    family(engine, &inputs, &mut |name, call| {
        let before = memory.live_bytes();
        memory.refuse_requests(usize::MAX - 1..usize::MAX);
        let (result, requests) = (call(), memory.refuse_requests(0..0));
        let wanted = digest(engine, &result.unwrap_or_else(|error| panic!("{name}: {error}")));
        let step = requests.div_ceil(most_tried).max(1);
        for first in (step / 2..requests).step_by(step) {
            // An operation may get round one refusal, so it also meets all the rest.
            for refused in [first..first + 1, first..usize::MAX] {
                let what = format!("{name}, {rows} rows, refusing {refused:?} of {requests}");
                memory.refuse_requests(refused);
                let (result, _) = (call(), memory.refuse_requests(0..0));
                let got_round = result.is_ok();
                match result {
                    Ok(result) => assert_eq!(digest(engine, &result), wanted, "{what}"),
                    Err(Error::OutOfMemory { in_use, .. }) => assert!(in_use >= before, "{what}"),
                    Err(other) => panic!("{what}: {other:?}"),
                }
                assert_eq!(memory.live_bytes(), before, "{what}: live bytes");
                if !got_round {
                    break;
                }
            }
        }
        if requests > 0 {
            memory.refuse_requests(0..usize::MAX);
            let (starved, _) = (call(), memory.refuse_requests(0..0));
            assert!(matches!(starved, Err(Error::OutOfMemory { .. })), "{name} without memory");
        }
        assert_eq!(digest(engine, &call().unwrap()), wanted, "{name}, afterwards");
    });
    assert_eq!(digest(engine, &inputs.all()), untouched, "the inputs");
}
