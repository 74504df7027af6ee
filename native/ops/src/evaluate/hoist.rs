//! Computing what depends on one dictionary alone once for each of its values.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt, HashSet, HashSetExt};
use warpfold_core::expr::{Lane, Op, Output, Source, Term, rewrite};
use warpfold_core::{Backend, Column, Result};

use super::run::run;

/// A dictionary's results may have this many values for each row of the table.
const MOST_VALUES_FOR_A_ROW: usize = 8;

pub(super) struct Dictionary {
    index: Term,
    values: Arc<Column>,
    /// The row's own value.
    pub value: Term,
}

impl Dictionary {
    pub fn new(index: Term, values: &Column) -> Self {
        let values = Arc::new(values.clone());
        Self { value: look_up(&index, &values), index, values }
    }
}

fn look_up(index: &Term, values: &Arc<Column>) -> Term {
    let lane = Lane::of(values.dtype()).expect("values are flat");
    Term::reading(Source::Column(values.clone()), Op::Lookup, lane, &[index])
}

#[derive(Clone, Copy, PartialEq)]
enum DependsOn {
    Nothing,
    Dictionary(usize),
    Row,
}

pub(super) fn hoist(
    backend: &dyn Backend,
    roots: Vec<Term>,
    dictionaries: &[Dictionary],
    rows: usize,
) -> Result<Vec<Term>> {
    if dictionaries.is_empty() {
        return Ok(roots);
    }
    let mut looked_up = HashMap::new();
    for (dictionary, terms) in dictionaries.iter().zip(largest_terms(&roots, dictionaries)?) {
        let distinct = dictionary.values.rows();
        if distinct > rows || terms.len() * distinct > MOST_VALUES_FOR_A_ROW * rows {
            continue;
        }
        let own = HashMap::from_iter([(dictionary.value.id(), Term::value_of(&dictionary.values))]);
        let outputs: Vec<_> = replaced(&terms, &own)?.into_iter().map(Output::of_lane).collect();
        let columns = run(backend, &outputs, &Term::constant(Lane::I32, 0), distinct)?;
        let results = columns.into_iter().map(|column| look_up(&dictionary.index, &column.into()));
        looked_up.extend(terms.iter().map(Term::id).zip(results));
    }
    replaced(&roots, &looked_up)
}

/// For each dictionary, the terms of it alone that a root is, or that a term of more uses.
fn largest_terms(roots: &[Term], dictionaries: &[Dictionary]) -> Result<Vec<Vec<Term>>> {
    let values: HashMap<_, _> =
        dictionaries.iter().enumerate().map(|(at, of)| (of.value.id(), at)).collect();
    let (mut largest, mut seen) = (vec![Vec::new(); dictionaries.len()], HashSet::new());
    let mut keep = |(term, depends): (&Term, DependsOn)| match depends {
        DependsOn::Dictionary(at) if !values.contains_key(&term.id()) && seen.insert(term.id()) => {
            largest[at].push(term.clone());
        }
        _ => {}
    };
    let of_roots = rewrite(roots, |term, operands: Vec<DependsOn>| {
        let mut varying = operands.iter().copied().filter(|&of| of != DependsOn::Nothing);
        let depends = match (values.get(&term.id()), varying.next()) {
            (Some(&at), _) => DependsOn::Dictionary(at),
            // A failure's number means nothing outside the program that raises it.
            _ if matches!(term.source(), Some(Source::Failure(_))) => DependsOn::Row,
            (_, None) if operands.is_empty() && term.op().reads_row() => DependsOn::Row,
            (_, None) => DependsOn::Nothing,
            (_, Some(first)) if varying.all(|of| of == first) && term.lane().dtype().is_some() => {
                first
            }
            _ => DependsOn::Row,
        };
        if depends == DependsOn::Row {
            term.operands().iter().zip(operands).for_each(&mut keep);
        }
        Ok(depends)
    })?;
    roots.iter().zip(of_roots).for_each(keep);
    Ok(largest)
}

/// With another term in place of each that has one of these ids.
fn replaced(roots: &[Term], others: &HashMap<usize, Term>) -> Result<Vec<Term>> {
    rewrite(roots, |term, operands: Vec<Term>| {
        let rebuilt = || term.with_operands(&operands.iter().collect::<Vec<_>>());
        Ok(others.get(&term.id()).cloned().unwrap_or_else(rebuilt))
    })
}
