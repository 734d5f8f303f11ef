#[test]
fn the_guide_shows_this_crate() {
    assert!(include_str!("../../../docs/custom-serde.md").contains(include_str!("../src/lib.rs")));
}
