//! `tflive eval` and `tflive check`, through the real binary.

use insta::assert_snapshot;

use crate::support::{Folder, in_repository, listing, project, tflive_in, transcript};

#[test]
fn eval_shows_the_example() {
    assert_snapshot!(transcript(&mut tflive_in(&in_repository("examples/network"), &["eval"])));
}

#[test]
fn an_error_shows_its_line_and_leaves_the_rest() {
    let fixture = "locals {\n  zone = \"a\"\n  id   = local.zome\n  tag  = upper(local.id)\n}\n";
    assert_snapshot!(Folder::new(fixture).run(&["eval"]));
    assert!(listing(&project(fixture, <_>::default()).snapshot()).contains("local.tag = (failed)"));
}
