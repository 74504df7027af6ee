//! Reading settings, and starting an engine from them.

use warpfold::{BackendChoice, BackendKind, Engine, Result, Settings};

use crate::support::check_error;
use crate::support::child::this_program;

/// Every property is given, so the environment has no say.
fn with_property(name: &str, value: &str) -> Result<Settings> {
    let defaults = [
        ("warpfold.backend", "auto"),
        ("warpfold.device", "1"),
        ("warpfold.threads", " 3 "),
        ("warpfold.memoryLimit", "5000000000"),
        ("warpfold.cpuMemoryLimit", "700"),
        ("warpfold.nvrtc", "lib/nvrtc"),
        ("warpfold.cacheDir", "kernels"),
        ("warpfold.spillDir", "scratch"),
        ("warpfold.hostSpillLimit", "0"),
    ];
    let properties = [[(name, value)].as_slice(), &defaults].concat();
    Settings::from_properties(|asked| {
        properties.iter().find(|(name, _)| *name == asked).map(|(_, value)| value.to_string())
    })
}

#[test]
fn every_property_is_read() {
    let wanted = Settings {
        backend: BackendChoice::Gpu,
        device: 1,
        device_name: None,
        threads: Some(3),
        memory_limit: Some(5_000_000_000),
        cpu_memory_limit: Some(700),
        nvrtc: Some("lib/nvrtc".into()),
        cache_dir: Some("kernels".into()),
        spill_dir: Some("scratch".into()),
        host_spill_limit: Some(0),
        heap_bytes: 0,
    };
    assert_eq!(with_property("warpfold.backend", "GPU"), Ok(wanted));
}

#[test]
fn a_bad_value_is_named_with_its_property() {
    let bad = [
        ("warpfold.backend", "tpu"),
        ("warpfold.device", "-1"),
        ("warpfold.device", "GPU-"),
        ("warpfold.device", "H100"),
        ("warpfold.threads", "0"),
        ("warpfold.memoryLimit", "4g"),
    ];
    for (name, value) in bad {
        check_error(
            with_property(name, value),
            "InvalidArgument",
            &format!("{name} is {value:?}"),
            name,
        );
    }
}

/// Runs itself in a child process, as changing the environment would race with the other tests.
#[test]
fn the_environment_fills_in_for_properties() {
    if std::env::var_os("WARPFOLD_TEST_CHILD").is_none() {
        let child = this_program()
            .args(["--exact", "settings::the_environment_fills_in_for_properties"])
            .envs([
                ("WARPFOLD_TEST_CHILD", "1"),
                ("WARPFOLD_BACKEND", "cpu"),
                ("WARPFOLD_DEVICE", ""),
            ])
            .envs([("WARPFOLD_THREADS", "7"), ("WARPFOLD_MEMORY_LIMIT", "99")])
            .output()
            .unwrap();
        let log = String::from_utf8_lossy(&child.stdout);
        return assert!(child.status.success() && log.contains("1 passed"), "{log}");
    }
    let settings = Settings::from_properties(|name| match name {
        "warpfold.threads" => Some("2".into()),
        "warpfold.backend" => Some(String::new()),
        _ => None,
    });
    let Settings { backend, device, threads, memory_limit, .. } = settings.unwrap();
    assert_eq!(
        (backend, device, threads, memory_limit),
        (BackendChoice::Cpu, 0, Some(2), Some(99))
    );
}

#[test]
fn an_engine_follows_its_settings() {
    let backend = BackendChoice::Cpu;
    let settings =
        Settings { backend, threads: Some(3), memory_limit: Some(1234), ..Settings::default() };
    let engine = Engine::new(&settings).unwrap();
    assert_eq!((engine.backend(), engine.memory().limit()), (BackendKind::Cpu, 1234));
    assert!(engine.describe().contains("3 threads"), "{}", engine.describe());
}

#[test]
fn a_missing_device_is_an_error_only_when_required() {
    let auto = Settings { device: 9999, ..Settings::default() };
    let required = Engine::new(&Settings { backend: BackendChoice::Gpu, ..auto.clone() });
    let why = required.err().expect("there is no such device");
    assert!(matches!(why, warpfold::Error::GpuUnavailable(_)), "{why:?}");
    let engine = Engine::new(&auto).unwrap();
    assert_eq!(engine.backend(), BackendKind::Cpu);
    assert!(engine.describe().contains(&why.to_string()), "{}", engine.describe());
}

#[test]
fn the_cpu_limit_is_the_default_of_the_limit() {
    let limit = |memory_limit| {
        let backend = BackendChoice::Cpu;
        let settings =
            Settings { backend, memory_limit, cpu_memory_limit: Some(700), ..Settings::default() };
        Engine::new(&settings).unwrap().memory().limit()
    };
    assert_eq!((limit(None), limit(Some(900))), (700, 900));
}
