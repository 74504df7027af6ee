//! After a fatal CUDA error, every call fails at once with its cause.

use std::process::Command;
use std::time::{Duration, Instant};

use warpfold::{BackendChoice, BitCount, Column, DType, Engine, Error, HostColumn, Settings};

const IN_CHILD: &str = "WARPFOLD_TEST_FATAL_CHILD";
/// Not 0, with which a child that ran no test would exit too.
const CHILD_PASSED: i32 = 42;
const PATIENCE: Duration = Duration::from_secs(60);

/// The error spoils the GPU for a whole process, so this runs itself in another.
#[test]
#[ignore = "needs a GPU"]
fn every_later_call_gives_the_first_cause() {
    if std::env::var_os(IN_CHILD).is_some() {
        fail_fatally();
        std::process::exit(CHILD_PASSED);
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--ignored", "--exact", "fatal::every_later_call_gives_the_first_cause"]);
    let mut child = child.arg("--nocapture").env(IN_CHILD, "1").spawn().unwrap();
    let deadline = Instant::now() + PATIENCE;
    while child.try_wait().unwrap().is_none() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(50));
    }
    child.kill().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(CHILD_PASSED), "the child failed or hung");
}

fn fail_fatally() {
    let settings = Settings { backend: BackendChoice::Gpu, ..Settings::from_env().unwrap() };
    let (engine, host) =
        (Engine::new(&settings).unwrap(), HostColumn::from_values(DType::INT32, &[1, 2]));
    let good = engine.upload(&host).unwrap();

    // A value at an odd address traps the kernel that loads it.
    let bad = Column::fixed(DType::INT32, good.row_buffer().slice(1, 4), None);
    let cause = engine.count_bits(&bad, BitCount::Ones).unwrap_err();
    println!("the cause: {cause}");
    assert!(matches!(&cause, Error::CudaFatal(text) if text.contains("MISALIGNED_ADDRESS")));

    let later_calls = || {
        [
            engine.upload(&host).err(),
            engine.download(&good).err(),
            engine.cast(&good, DType::INT64).err(),
            engine.slice(&good, 0..1).err(),
            Engine::new(&settings).err(),
        ]
    };
    let elsewhere = std::thread::scope(|scope| scope.spawn(later_calls).join().unwrap());
    for error in later_calls().into_iter().chain(elsewhere) {
        assert_eq!(error.as_ref(), Some(&cause));
    }
    drop((good, bad));
    assert_eq!(engine.memory().live_bytes(), 0);
}
