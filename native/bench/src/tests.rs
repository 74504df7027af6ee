//! The program on the CPU backend at a small size, and proof that its checks can fail.

use warpfold::{BackendChoice, HostColumn};

use super::*;

const ROWS: usize = 30_011;

fn cpu() -> Engine {
    Engine::new(&Settings { backend: BackendChoice::Cpu, ..Settings::default() }).unwrap()
}

fn options(arguments: &[&str]) -> Options {
    Options::parse_from(["warpfold-bench"].iter().chain(arguments))
}

fn answer_to(engine: &Engine, case: &Case) -> Vec<HostColumn> {
    let table = Uploaded::default().table(engine, case).unwrap();
    measure::download(engine, case.operation.call(None)(engine, &table).unwrap()).unwrap()
}

#[test]
fn every_case_passes_its_check_and_gets_a_line() {
    let cases = cases::all(ROWS);
    let mut lines = Vec::new();
    let options = options(&["--warm-ups=0", "--repetitions=1"]);
    let failures = run(&cpu(), &cases, &options, &mut |line| {
        lines.push(line.to_owned());
        Ok(())
    });
    assert_eq!(failures.unwrap(), 0);
    assert_eq!(lines.len(), 1 + cases.len());
    for (line, case) in lines[1..].iter().zip(&cases) {
        let cells: Vec<_> = line.split('\t').collect();
        assert_eq!(cells[0], case.name);
        assert_eq!(cells.len(), Measurement::HEADER.split('\t').count());
    }
}

/// The column with its first valid value replaced by what `change` makes of its bytes.
fn tampered(column: &HostColumn, change: impl Fn(&mut [u8])) -> HostColumn {
    fn rebuild<const WIDTH: usize>(column: &HostColumn, change: impl Fn(&mut [u8])) -> HostColumn {
        let mut values = column.values::<[u8; WIDTH]>();
        change(&mut values[(0..column.rows()).find(|&row| column.is_valid(row)).unwrap()]);
        HostColumn::from_values(column.dtype(), &values).with_validity(|row| column.is_valid(row))
    }
    match column.dtype().element().map(|element| element.width()) {
        Some(4) => rebuild::<4>(column, change),
        Some(8) => rebuild::<8>(column, change),
        Some(_) => rebuild::<16>(column, change),
        None => {
            let mut strings: Vec<_> =
                (0..column.rows()).map(|row| column.bytes(row).unwrap().to_vec()).collect();
            change(&mut strings[0]);
            HostColumn::from_strings(strings)
        }
    }
}

#[test]
fn one_wrong_bit_or_null_in_any_column_fails_the_check() {
    let engine = cpu();
    for case in cases::all(ROWS).iter().filter(|case| case.rows == ROWS) {
        let expected = Expected::of(&case.operation, ROWS).unwrap();
        let right = answer_to(&engine, case);
        for (index, column) in right.iter().enumerate() {
            // The middle of a double's fraction, which no order of summation would change.
            let flipped = tampered(column, |bytes| bytes[bytes.len() / 2] ^= 1);
            for wrong in [flipped, column.clone().with_validity(|_| false)] {
                let mut answer = right.clone();
                answer[index] = wrong;
                assert!(expected.check(&answer).is_err(), "{}, column {index}", case.name);
            }
        }
    }
}

#[test]
fn a_missing_or_repeated_group_fails_the_check() {
    let cases = cases::all(ROWS);
    let case = cases.iter().find(|case| case.name == "groupby/sum_sparse_4").unwrap();
    let expected = Expected::of(&case.operation, ROWS).unwrap();
    let right = answer_to(&cpu(), case);
    let check_rows = |rows: &[usize]| {
        let pick = |column: &HostColumn| {
            let values: Vec<_> = rows.iter().map(|&row| column.values::<i64>()[row]).collect();
            HostColumn::from_values(column.dtype(), &values)
        };
        expected.check(&right.iter().map(pick).collect::<Vec<_>>())
    };
    check_rows(&[3, 1, 2, 0]).unwrap();
    assert!(check_rows(&[0, 1, 2]).is_err());
    assert!(check_rows(&[0, 1, 2, 2]).is_err());
}

#[test]
fn only_a_standard_run_on_an_h100_replaces_the_recorded_results() {
    assert!(options(&[]).output_for("NVIDIA H100").is_some());
    assert!(options(&[]).output_for("NVIDIA H200").is_none());
    for argument in ["round/", "--rows=5", "--strategy=general", "--repetitions=1"] {
        assert!(options(&[argument]).output_for("NVIDIA H100").is_none(), "{argument}");
    }
}
