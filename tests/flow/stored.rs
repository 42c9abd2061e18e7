//! The file, merging, staleness and drawing.

use super::{counts, function, record, traced_build};
use crate::common::{Folder, ROOT, assert_has, stderr, succeed};
use proftune::flow::{FlowProfile, FunctionProfile, Graph};
use serde_json::json;

const FIRST: &str = "volatile int sink;
void kept(int n) { for (int i = 0; i < n; i++) sink++; }
void edited(int n) { for (int i = 0; i < n; i++) sink++; }
int main(void) { kept(3); kept(70); edited(2); }
";

fn run_of(text: &str, folder: &str) -> Folder {
    let source = Folder::new();
    source.write("app.c", text);
    traced_build(
        "gcc",
        &format!("-fdebug-prefix-map={}={folder}", source.path("").display()),
        &[source.path("app.c").to_str().unwrap()],
    )
}

#[test]
fn merging_adds_runs_and_leaves_out_a_function_that_changed() {
    let edited = FIRST.replace("sink++; }\nint", "if (i) sink++; }\nint");
    let (old, new) =
        (run_of(&format!("{FIRST}void gone(void) {{}}"), "/elsewhere/"), run_of(&format!("\n\n{edited}"), "/src/"));
    record(&old, &["./app"]);
    record(&new, &["./app"]);
    std::fs::copy(old.path("app.flow"), new.path("old.flow")).unwrap();
    let output = new.proftune("flow merge app.flow old.flow --out all.flow", &[]).output().unwrap();
    assert_has(&stderr(&output), &["the profile of edited in /src/app.c is stale"]);
    let merged = new.json("flow show all.flow", &[]);
    assert_eq!(function(&merged, "kept")["loops"][0]["histogram"], json!({"4": 2, "65-128": 2}));
    assert_eq!(counts(function(&merged, "kept"), "paths"), [2 * 71, 4, 4]);
    assert_eq!(function(&merged, "edited")["calls"], 1);

    let applied = new.json("flow show app old.flow", &[]);
    assert_eq!(json!([applied["stale"][0]["name"], applied["stale"][1]["name"]]), json!(["edited", "gone"]));
    assert_eq!(json!([function(&applied, "edited")["calls"], applied["warnings"]]), json!([0, []]));
    assert_has(&new.json("flow show app", &[])["warnings"].to_string(), &["every count is 0"]);
    let kept = &function(&applied, "kept")["loops"][0];
    assert_eq!(json!([kept["line"], kept["histogram"]]), json!([4, {"4": 1, "65-128": 1}]));
}

#[test]
fn the_first_format_opens_whole() {
    let (folder, path) = (Folder::new(), format!("{ROOT}/tests/stored/flow-1.flow"));
    let text = std::fs::read_to_string(path).unwrap();
    folder.write("saved.flow", format!("\u{feff}\r\n{}", text.replace('\n', "\r\n")));
    let profile = folder.json("flow show saved.flow", &[]);
    let kept = function(&profile, "kept");
    assert_eq!(kept["loops"][0]["histogram"], json!({"4": 1, "65-128": 1}));
    assert_eq!((counts(kept, "paths"), &kept["paths"][0]["blocks"]), (vec![71, 2, 2], &json!([3, 2])));
    folder.json("flow merge saved.flow --out again.flow", &[]);
    assert_eq!(folder.read("again.flow"), text);

    for (damaged, words) in [
        (text.replace("\"version\":1", "\"version\":2"), "has version 2"),
        (text[..text.len() / 2].into(), "cut short at line"),
        (text.replacen("[[0,1]", "[[0,2]", 1), "its hash is not its graph's"),
        ("{}".into(), "not a flow profile"),
    ] {
        folder.write("bad.flow", damaged);
        assert_has(&folder.refusal("flow show bad.flow", &[]), &["bad.flow: ", words]);
    }
}

#[test]
fn graphviz_draws_a_function_and_its_name_stays_text() {
    let (folder, name) = (Folder::new(), r#"f"];\N&lt;<b>"#);
    let mut function = FunctionProfile::new(name, Graph::new(3, [(0, 1), (1, 1), (1, 2)]).unwrap());
    function.add_edge_counts(&[1, 4000, 1]).unwrap();
    let mut profile = proftune::flow::FlowProfile::default();
    profile.add(function).unwrap();
    profile.write(folder.path("f.flow")).unwrap();
    folder.write("f.dot", succeed(&mut folder.proftune("flow show f.flow --dot", &[])));
    let drawing = folder.run(&["dot", "-Tsvg", "f.dot"]);
    assert_has(&drawing, &[r">f&quot;];\N&amp;lt;&lt;b&gt;<", "4,000", r#"stroke-width="6""#]);
}

#[test]
fn a_merge_does_not_replace_an_input_whose_functions_it_left_out() {
    let folder = Folder::new();
    for (name, blocks) in [("new.flow", 3), ("old.flow", 2)] {
        let graph = Graph::new(blocks, (1..blocks).map(|block| (block - 1, block))).unwrap();
        let mut profile = FlowProfile::default();
        profile.add(FunctionProfile::new("f", graph)).unwrap();
        profile.write(folder.path(name)).unwrap();
    }
    let before = folder.read("old.flow");
    assert_has(&folder.refusal("flow merge new.flow old.flow --out ./old.flow", &[]), &["would lose its stale"]);
    assert_eq!(folder.read("old.flow"), before);
    assert_eq!(folder.json("flow merge new.flow old.flow --out new.flow", &[])["stale"][0], "f");
}
