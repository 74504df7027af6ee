//! Computing what depends on one dictionary alone once for each of its values.

use std::sync::Arc;

use foldhash::{HashMap, HashMapExt};
use warpfold_core::expr::{Lane, Output, Source, Term, rewrite};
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
        Self { value: index.row_of(&values), index, values }
    }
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
        let results = columns.into_iter().map(|column| dictionary.index.row_of(&column.into()));
        looked_up.extend(terms.iter().map(Term::id).zip(results));
    }
    replaced(&roots, &looked_up)
}

/// For each dictionary, the largest terms of it alone that a column can hold.
fn largest_terms(roots: &[Term], dictionaries: &[Dictionary]) -> Result<Vec<Vec<Term>>> {
    let values: HashMap<_, _> =
        dictionaries.iter().enumerate().map(|(at, of)| (of.value.id(), at)).collect();
    let (mut of_dictionary, mut needed) = (HashMap::new(), roots.to_vec());
    rewrite(roots, |term, operands: Vec<DependsOn>| {
        let mut varying = operands.iter().copied().filter(|&of| of != DependsOn::Nothing);
        let depends = match (values.get(&term.id()), varying.next()) {
            (Some(&at), _) => return Ok(DependsOn::Dictionary(at)),
            // A failure's number means nothing outside the program that raises it.
            _ if matches!(term.source(), Some(Source::Failure(_))) => DependsOn::Row,
            (_, None) if operands.is_empty() && term.op().reads_row() => DependsOn::Row,
            (_, None) => DependsOn::Nothing,
            (_, Some(first)) if varying.all(|of| of == first) => first,
            _ => DependsOn::Row,
        };
        match depends {
            DependsOn::Nothing => {}
            DependsOn::Dictionary(at) => drop(of_dictionary.insert(term.id(), at)),
            DependsOn::Row => needed.extend_from_slice(term.operands()),
        }
        Ok(depends)
    })?;
    let mut largest = vec![Vec::new(); dictionaries.len()];
    while let Some(term) = needed.pop() {
        match of_dictionary.remove(&term.id()) {
            Some(at) if term.lane().dtype().is_some() => largest[at].push(term),
            Some(_) => needed.extend_from_slice(term.operands()),
            None => {}
        }
    }
    Ok(largest)
}

/// With another term in place of each that has one of these ids.
fn replaced(roots: &[Term], others: &HashMap<usize, Term>) -> Result<Vec<Term>> {
    rewrite(roots, |term, operands: Vec<Term>| {
        let rebuilt = || term.with_operands(&operands.iter().collect::<Vec<_>>());
        Ok(others.get(&term.id()).cloned().unwrap_or_else(rebuilt))
    })
}

#[cfg(test)]
mod tests {
    use warpfold_core::DType;

    use super::*;

    fn input(dtype: DType) -> Term {
        Term::value_of(&Arc::new(Column::empty(dtype)))
    }

    #[test]
    fn the_largest_terms_that_a_column_can_hold_are_hoisted() {
        let dictionaries = [Dictionary::new(input(DType::INT32), &Column::empty(DType::INT64))];
        let value = &dictionaries[0].value;
        let hoisted = |root: &Term| {
            let terms = largest_terms(std::slice::from_ref(root), &dictionaries).unwrap();
            terms[0].iter().map(Term::id).collect::<Vec<_>>()
        };
        let double = value + value;
        let wide = double.to(Lane::I256) * Term::power_of_ten(Lane::I256, 50);
        for predicate in [double.is_negative(), wide.is_negative()] {
            assert_eq!(hoisted(&predicate), [predicate.id()]);
            assert_eq!(hoisted(&(&predicate & input(DType::BOOL8))), [predicate.id()]);
        }
        assert_eq!(hoisted(&wide.less(&input(DType::INT64).to(Lane::I256))), [double.id()]);
        assert_eq!(hoisted(value), []);
    }
}
