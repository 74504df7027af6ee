//! What the GPU backend makes of a driver's answers. These need no GPU.
#![cfg(target_os = "linux")]

#[path = "../conformance/support/child.rs"]
mod child;
mod forecasts;
mod programs;
mod stand_in;

use std::panic::{AssertUnwindSafe, catch_unwind};

use stand_in::{OUT_OF_MEMORY, for_each_case, with_stand_in};
use warpfold::{
    BackendChoice, BackendKind, BitCount, Column, DType, Engine, Error, HostColumn, Part, Result,
    Settings, Shape,
};

fn upload(engine: &Engine) -> Result<Column> {
    engine.upload(&HostColumn::from_values(DType::INT32, &[1, 2]))
}

fn launch(engine: &Engine) -> Result<Column> {
    engine.count_bits(&upload(engine)?, BitCount::Ones)
}

#[test]
fn a_fatal_status_ends_every_later_call() {
    let cases = [(226, "CUDA error 226"), (911, "CUDA error 911"), (700, "ILLEGAL_ADDRESS")];
    for_each_case(&cases, |driver, &(status, name)| {
        let engine = driver.engine();
        driver.fail(c"cuStreamSynchronize", status, 1);
        let cause = launch(&engine).unwrap_err();
        assert!(matches!(&cause, Error::CudaFatal(text) if text.contains(name)), "{cause:?}");
        assert_eq!(upload(&engine).unwrap_err(), cause);
    });
}

#[test]
fn an_unknown_status_fails_only_its_call() {
    for_each_case(&[12_345, -1], |driver, &status| {
        let engine = driver.engine();
        driver.fail(c"cuLaunchKernel", status, 1);
        let wanted = Error::Cuda(format!("CUDA error {status} while launching a kernel"));
        assert_eq!(launch(&engine).unwrap_err(), wanted);
        launch(&engine).unwrap();
    });
}

#[test]
fn a_full_device_is_out_of_memory_whatever_needed_the_room() {
    let functions = [
        c"cuDevicePrimaryCtxRetain",
        c"cuMemPoolCreate",
        c"cuStreamCreate",
        c"cuModuleLoadData",
        c"cuModuleGetFunction",
        c"cuLaunchKernel",
    ];
    for_each_case(&functions, |driver, function| {
        driver.fail(function, OUT_OF_MEMORY, i32::MAX);
        let error = Engine::new(&driver.settings()).and_then(|it| launch(&it)).unwrap_err();
        assert!(matches!(error, Error::OutOfMemory { .. }), "{error:?}");
        assert!(error.to_string().contains("the GPU has no room"), "{error}");
        driver.fail(function, OUT_OF_MEMORY, 0);
        launch(&driver.engine()).unwrap();
    });
}

#[test]
fn every_stream_is_waited_for_before_the_device_counts_as_full() {
    for_each_case(&[c"cuMemAllocFromPoolAsync", c"cuModuleLoadData"], |driver, function| {
        let engine = driver.engine();
        driver.fail(function, OUT_OF_MEMORY, 1);
        launch(&engine).unwrap();
        let calls = driver.take_calls();
        let between = calls.split(|call| call.as_bytes() == function.to_bytes()).nth(1).unwrap();
        assert_eq!(between[..2], ["cuCtxSynchronize", "cuMemPoolTrimTo"]);

        driver.fail(c"cuMemAllocFromPoolAsync", OUT_OF_MEMORY, 2);
        assert!(matches!(upload(&engine), Err(Error::OutOfMemory { requested: 16, .. })));
    });
}

#[test]
fn a_call_that_panics_waits_for_its_stream() {
    with_stand_in(|driver| {
        let engine = driver.engine();
        let shape = Shape { dtype: DType::INT32, rows: 2, string_bytes: 0, nullable: true };
        let mut source = |part, _, _: &mut [u8]| match part {
            Part::Validity => panic!("after the values were queued"),
            _ => Ok(()),
        };
        assert!(catch_unwind(AssertUnwindSafe(|| engine.import(shape, &mut source))).is_err());
        let calls = driver.take_calls();
        assert!(calls.iter().any(|call| call == "cuMemcpyHtoDAsync_v2"), "{calls:?}");
        assert_eq!(calls.last().unwrap(), "cuStreamSynchronize");
    });
}

/// The tests that force each strategy would still pass without these.
#[test]
fn tests_get_the_strategies_that_force_a_recovery() {
    with_stand_in(|driver| assert!(driver.engine().strategies().contains(&"shared_misled")));
}

#[test]
fn a_process_without_nvrtc_makes_no_context() {
    with_stand_in(|driver| {
        let made_a_context = || driver.take_calls().contains(&"cuDevicePrimaryCtxRetain".into());
        let nvrtc = Some("no such library".into());
        let settings = Settings { backend: BackendChoice::Auto, nvrtc, ..driver.settings() };
        assert_eq!(Engine::new(&settings).unwrap().backend(), BackendKind::Cpu);
        assert!(settings.survey().iter().any(|(_, found)| found.contains("Stand-in (sm_90)")));
        assert!(!made_a_context());
        driver.engine();
        assert!(made_a_context());
    });
}

#[test]
fn a_device_is_chosen_by_ordinal_uuid_or_mig_name() {
    with_stand_in(|driver| {
        let start = |device: &str| {
            let property = |name: &str| (name == "warpfold.device").then(|| device.into());
            let Settings { device, device_name, .. } = Settings::from_properties(property)?;
            Engine::new(&Settings { device, device_name, ..driver.settings() })
        };
        for (device, ordinal) in [
            ("1", 1),
            ("GPU-ab010000-0000-0000-0000-0000000000ff", 0),
            ("GPU-ab02", 1),
            ("gpu-AB02", 1),
            ("GPU-cd", 2),
            ("MIG-ef040000-0000-0000-0000-000000000000", 2),
            ("MIG-GPU-cd030000-0000-0000-0000-000000000000/1/0", 2),
        ] {
            let description = start(device).unwrap().describe();
            assert!(description.starts_with(&format!("GPU {ordinal}:")), "{device}: {description}");
        }
        for (device, fault) in [
            ("3", "no device"),
            ("GPU-ab", "more than one device"),
            ("GPU-ab03", "no device"),
            ("MIG-cd03", "no device"),
            ("MIG-GPU-ab020000-0000-0000-0000-000000000000/1/0", "no device"),
        ] {
            let Err(Error::GpuUnavailable(message)) = start(device) else { panic!("{device}") };
            for part in [device, fault, "1 (GPU-ab020000-0000-", "2 (MIG-ef040000-0000-"] {
                assert!(message.contains(part), "{message}");
            }
        }
    });
}
