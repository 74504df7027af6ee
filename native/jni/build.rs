//! Keeps the library mapped when the JVM unloads it. Its threads may still be ending then, and an
//! exported Arrow array holds a pointer to its code. macOS never unmaps a library like this one.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    }
}
