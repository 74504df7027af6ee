//! Every kind, in every context, of every type: its result, or else its refusal.

mod answers;
mod calls;
mod hazards;
mod inputs;
mod manual;
mod rules;

use warpfold::{Aggregation, Context, Engine, Kind};

use self::calls::{CONTEXTS, name_of, run};
pub use self::hazards::{counts_of_long_runs, extremes_with_nan, variance_far_from_zero};
use self::inputs::{Input, Sample};
use self::rules::{aggregations, result_type};
use crate::support::{Target, check_error, succeed};

/// The types whose names start with one of `prefixes`. Those stored alike share their kernels.
pub fn results(target: &Target, prefixes: &[&str]) {
    let mut inputs = Input::all();
    inputs.retain(|input| prefixes.iter().any(|prefix| input.to_string().starts_with(prefix)));
    assert!(inputs.len() >= prefixes.len(), "{prefixes:?} name types that there are not");
    for input in &inputs {
        for sample in input.samples(target.engine()) {
            CONTEXTS.iter().for_each(|&context| check_results(target.engine(), &sample, context));
        }
    }
}

fn allowed(context: Context, input: &Input) -> Vec<Aggregation> {
    let mut all = aggregations();
    all.retain(|aggregation| result_type(aggregation, context, &input.ty).is_some());
    all
}

fn check_results(engine: &Engine, sample: &Sample, context: Context) {
    let kinds = allowed(context, sample.input);
    let what = format!("{} of {sample}", name_of(context));
    let results = succeed(run(engine, sample, context, &kinds), &what);
    assert_eq!(results.len(), kinds.len(), "{what}");
    for (aggregation, got) in kinds.iter().zip(&results) {
        let what = format!("{aggregation:?} in a {what}");
        answers::check(engine, sample, context, aggregation, got, &what);
    }
}

/// No allocation may succeed, so any work before the refusal would give another error.
pub fn refusals(target: &Target) {
    let engine = &target.own_engine(|_| {});
    for input in &Input::all() {
        for sample in [input.no_rows(engine), input.few_rows(engine)] {
            engine.memory().refuse_requests(0..usize::MAX);
            for context in CONTEXTS {
                let allowed = allowed(context, input);
                for refused in aggregations().into_iter().filter(|of| !allowed.contains(of)) {
                    check_refusal(engine, &sample, context, &allowed, refused);
                }
            }
            let requests = engine.memory().refuse_requests(0..0);
            assert_eq!(requests, 0, "allocations while refusing {sample}");
        }
    }
}

/// Where a call takes several aggregations, the refused one comes after all that are allowed.
fn check_refusal(
    engine: &Engine,
    sample: &Sample,
    context: Context,
    allowed: &[Aggregation],
    refused: Aggregation,
) {
    let (kind, name) = (refused.kind().name(), name_of(context));
    let takes_several =
        matches!(context, Context::GroupBy | Context::GroupByScan | Context::Window);
    let kinds = [if takes_several { allowed } else { &[] }, &[refused]].concat();
    let text = format!("{name} does not support {kind} of {}", rules::name_of(&sample.input.ty));
    let what = format_args!("{kind} in a {name} of {sample}");
    check_error(run(engine, sample, context, &kinds), "Unsupported", &text, what);
}

#[test]
fn every_kind_is_walked() {
    let mut kinds: Vec<_> = aggregations().iter().map(Aggregation::kind).collect();
    kinds.dedup();
    assert_eq!(kinds, Kind::ALL);
    let inputs = Input::all();
    for context in CONTEXTS {
        let walked: Vec<_> = inputs.iter().flat_map(|input| allowed(context, input)).collect();
        for &kind in Kind::ALL {
            let is_walked = walked.iter().any(|aggregation| aggregation.kind() == kind);
            assert_eq!(is_walked, kind.is_allowed_in(context), "{kind:?} in {context:?}");
        }
    }
}
