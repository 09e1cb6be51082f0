//! Links the command at a fixed address on Linux.
//!
//! The tables of ops and methods hold some ten thousand pointers. In a position-independent program the loader
//! rewrites them all, which takes a sixth of the time of a one-liner. The heap, the stack and shared libraries are
//! still placed at random.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("TARGET").is_ok_and(|target| target.ends_with("linux-gnu")) {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
