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
    download(engine, &case.operation.call(None)(engine, &table).unwrap().columns).unwrap()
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
        assert_eq!(cells.len(), 1 + Measurement::HEADER.split('\t').count());
    }
}

/// The column with its first valid value replaced by what `change` makes of its bytes.
fn tampered(column: &HostColumn, change: impl Fn(&mut [u8])) -> HostColumn {
    fn rebuild<const WIDTH: usize>(column: &HostColumn, change: impl Fn(&mut [u8])) -> HostColumn {
        let mut values = column.values::<[u8; WIDTH]>();
        change(&mut values[(0..column.rows()).find(|&row| column.is_valid(row)).unwrap()]);
        HostColumn::from_values(column.dtype(), &values).with_validity(|row| column.is_valid(row))
    }
    if column.dtype() == warpfold::DType::STRUCT {
        let mut fields = column.children().to_vec();
        fields[0] = tampered(&fields[0], change);
        return HostColumn::from_fields(column.rows(), fields);
    }
    if column.dtype() == warpfold::DType::LIST {
        let ends = (0..column.rows()).map(|row| column.element_rows(row).unwrap().end as i32);
        let offsets: Vec<_> = [0].into_iter().chain(ends).collect();
        return HostColumn::from_lists(&offsets, tampered(&column.children()[0], change));
    }
    match column.dtype().element().map(|element| element.width()) {
        Some(1) => rebuild::<1>(column, change),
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
    assert!(options(&["--data=d"]).output_for("NVIDIA H100").unwrap().ends_with("gpu.tsv"));
    assert!(options(&["--data=d"]).output_for("NVIDIA H200").is_none());
    assert!(options(&[]).output_for("NVIDIA H100").is_none());
    assert!(options(&["sweep"]).output_for("NVIDIA H100").unwrap().ends_with("sweep-h100.tsv"));
    assert!(options(&["sweep", "--to=20"]).output_for("NVIDIA H100").is_none());
    for argument in ["limits", "round/", "--rows=5", "--strategy=general", "--repetitions=1"] {
        assert!(options(&["--data=d", argument]).output_for("NVIDIA H100").is_none(), "{argument}");
    }
}

const ONCE: measure::Clock = measure::Clock { warm_ups: 0, repetitions: 1 };

/// What `work` prints. Its verdicts on times mean nothing at this size, so they are not read.
fn lines_of(work: impl FnOnce(&mut Print) -> Result<usize>) -> Vec<String> {
    let mut lines = Vec::new();
    work(&mut |line| {
        lines.push(line.to_owned());
        Ok(())
    })
    .unwrap();
    lines
}

#[test]
fn a_sweep_stops_at_its_rows_and_its_table_can_be_drawn() {
    let lines = lines_of(|print| sweep::Sweep::whole().run(&cpu(), 1000, ONCE, print));
    // 1, then 2 and 3 up to 512 and 513, for two spreads and three types.
    assert_eq!(lines.len(), 1 + 19 * 2 * 3);
    let folder = tempfile::tempdir().unwrap();
    let [table, libcudf, picture] = ["a", "b", "c"].map(|name| folder.path().join(name));
    fs::write(&table, lines.join("\n")).unwrap();
    fs::write(&libcudf, "case\tresult_rows\tmedian_ms\ngroupby/sum_sparse_4\t4\t8.5").unwrap();
    sweep::Plot { table, libcudf }.draw(Some(&picture)).unwrap();
    assert!(fs::read_to_string(picture).unwrap().contains("DECIMAL128, zipf"));
}

#[test]
fn whole_queries_are_drawn_with_a_mark_for_each_engine() {
    let folder = tempfile::tempdir().unwrap();
    let [table, picture] = ["a", "b"].map(|name| folder.path().join(name));
    let header = "case\tspark_ms\tcomet_ms\trapids_ms\tcpu_ms\tgpu_ms";
    fs::write(&table, format!("{header}\nh2o_1\t9\t4\t3\t2\t1\ntpch_7\t9\t1\t2\t3\t4")).unwrap();
    whole_queries::PlotQueries { table }.draw(Some(&picture)).unwrap();
    let drawn = fs::read_to_string(picture).unwrap();
    assert!(drawn.contains("T7"));
    // Two queries, and the legend.
    assert_eq!(drawn.matches("<circle").count(), 3 * 4);
}

#[test]
fn every_limit_is_measured_on_right_answers() {
    let settings = Settings { backend: BackendChoice::Cpu, ..Settings::default() };
    let limits = limits::Limits { only: Vec::new() };
    let lines = lines_of(|print| limits.run(&cpu(), &settings, 5000, ONCE, print));
    assert_eq!(lines.iter().find(|line| line.contains("FAILED")), None);
    for limit in <limits::Limit as clap::ValueEnum>::value_variants() {
        assert!(lines.iter().any(|line| line.starts_with(&limit.name())), "{}", limit.name());
    }
}

#[test]
fn every_stream_is_measured_on_right_answers() {
    let settings = Settings { backend: BackendChoice::Cpu, ..Settings::default() };
    let only = <stream::Stream as clap::ValueEnum>::value_variants().to_vec();
    let (count, streams) = (only.len(), stream::Streams { only });
    let lines = lines_of(|print| streams.run(cpu().backend(), &settings, 1000, print));
    assert_eq!(lines.iter().find(|line| line.contains("FAILED")), None);
    assert_eq!(lines.len(), 1 + count);
}

#[test]
fn a_digest_notices_any_change_but_that_of_the_order() {
    let engine = cpu();
    let key = data::Key::sparse(data::UNIFORM, 4);
    let operation = cases::sum(key, data::Values::Longs);
    let right = answer_to(&engine, &Case { name: String::new(), rows: ROWS, operation });
    let digest = check::digest::Digest::of(key, &[data::Values::Longs], ROWS);
    let check = |keys: &[usize], sums: &[usize], added: i64| {
        let pick = |column: &HostColumn, rows: &[usize], added| {
            let values: Vec<_> = rows.iter().map(|&r| column.values::<i64>()[r] + added).collect();
            engine.upload(&HostColumn::from_values(column.dtype(), &values)).unwrap()
        };
        digest.check(&engine, 0..1, &[pick(&right[0], keys, 0), pick(&right[1], sums, added)])
    };
    check(&[3, 1, 2, 0], &[3, 1, 2, 0], 0).unwrap();
    assert!(check(&[0, 1, 2, 3], &[0, 1, 2, 3], 1).is_err());
    assert!(check(&[0, 1, 2, 3], &[1, 0, 2, 3], 0).is_err());
    assert!(check(&[0, 1, 2], &[0, 1, 2], 0).is_err());
    assert!(check(&[0, 1, 2, 2], &[0, 1, 2, 2], 0).is_err());
}
