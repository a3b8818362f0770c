fn main() {
    // The loader unloads a driver with its last instance. Staying mapped keeps the process-wide state of
    // our libraries from leaking once per load, and keeps the code of a leaked device's threads in place.
    // Windows has no such flag, so `os::stay_loaded` does it there.
    if std::env::var_os("CARGO_CFG_UNIX").is_some() {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
