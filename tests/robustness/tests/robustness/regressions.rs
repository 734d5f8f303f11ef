//! Each file in `fuzz/regressions/TARGET` is an input of that target.

use std::fs;

#[test]
fn inputs_that_showed_a_fault_pass() {
    let mut count = 0;
    for folder in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../fuzz/regressions")).unwrap().flatten() {
        for input in fs::read_dir(folder.path()).unwrap().flatten() {
            println!("{}", input.path().display());
            hivelet_robustness::fuzz(folder.file_name().to_str().unwrap(), &fs::read(input.path()).unwrap());
            count += 1;
        }
    }
    assert!(count > 0);
}
