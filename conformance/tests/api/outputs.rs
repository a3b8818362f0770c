//! Dumps, traces and shader printing.

use std::path::Path;

use serde_json::Value;
use softtensor_conformance::*;

use crate::common::*;

/// A name that would do harm as a path or as unescaped JSON.
const AWKWARD: &std::ffi::CStr = c"../../escape\"},\n\\";

fn list(path: &Path) -> Vec<Value> {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn holds(value: &Value, text: &str) -> bool {
    match value {
        Value::String(string) => string.contains(text),
        Value::Array(items) => items.iter().any(|item| holds(item, text)),
        Value::Object(members) => members.values().any(|member| holds(member, text)),
        _ => false,
    }
}

/// Runs a graph and then a shader in another process, with `variable` set to `path`.
fn run_with(variable: &str, path: &Path) {
    isolated(&[&[(variable, path.to_str().unwrap())]], || {
        let (gpu, graph) = (Gpu::open(), sum_graph(&[3]));
        let tensors = gpu.graph_tensors(&graph);
        let session = gpu.graph(&graph, Model::Set, &tensors);
        let kernel = gpu.kernel(&glsl(INCREMENT), Model::Set, bindings![&tensors[2], &tensors[0]]);
        gpu.name(tensors[2].handle, AWKWARD);
        gpu.name(kernel.pipeline, AWKWARD);
        gpu.write(&tensors[0], &[1, 2, 3]);
        gpu.write(&tensors[1], &[10, 20, 30]);
        gpu.run(|cmd| {
            session.dispatch(&gpu, cmd);
            gpu.barrier(cmd);
            kernel.dispatch(&gpu, cmd, [3, 1, 1]);
        });
        Vec::new()
    });
}

#[test]
fn a_dump_holds_each_operators_result_and_each_dispatchs_tensors() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("a/dump");
    run_with("SOFTTENSOR_DUMP", &folder);
    let index = list(&folder.join("index.json"));
    let values = |entry: &Value| {
        let bytes = std::fs::read(folder.join(entry["file"].as_str().unwrap())).unwrap();
        assert!(bytes.starts_with(b"\x93NUMPY") && entry["shape"] == serde_json::json!([3]));
        bytemuck::pod_collect_to_vec::<u8, u32>(&bytes[bytes.len() - 12..])
    };
    let dumped: Vec<_> = index.iter().map(values).collect();
    for expected in [[10, 20, 30], [11, 22, 33], [22, 44, 66], [21, 42, 63], [22, 43, 64]] {
        assert!(dumped.contains(&expected.into()), "{expected:?} is not among {dumped:?}");
    }
    assert!(index.iter().any(|entry| holds(entry, "escape\"},")));
    let count = |folder: &Path| std::fs::read_dir(folder).unwrap().count();
    assert_eq!([root.path(), folder.parent().unwrap(), &folder].map(count), [1, 1, index.len() + 1]);
}

#[test]
fn a_trace_has_slices_for_submits_dispatches_and_operators() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("trace.json");
    run_with("SOFTTENSOR_TRACE", &path);
    let slices: Vec<_> = list(&path).into_iter().filter(|event| event["ph"] == "X").collect();
    assert!(slices.iter().all(|slice| slice["ts"].is_number() && slice["dur"].as_f64() >= Some(0.0)));
    for text in ["ubmit", "vkCmdDispatchDataGraphARM", "SUB", "escape"] {
        assert!(slices.iter().any(|slice| holds(slice, text)), "{text} is not in {slices:#?}");
    }
}

#[test]
fn a_trace_can_be_read_while_its_process_runs() {
    let root = tempfile::tempdir().unwrap();
    isolated(&[&[("SOFTTENSOR_TRACE", root.path().join("trace.json").to_str().unwrap())]], || {
        let gpu = Gpu::open();
        gpu.run(|_| {});
        assert!(!list(std::env::var("SOFTTENSOR_TRACE").unwrap().as_ref()).is_empty());
        Vec::new()
    });
}

/// The contents of every file of a dump, which must be whole.
fn dumped(folder: &Path) -> Vec<Vec<u8>> {
    let read = |entry: &Value| std::fs::read(folder.join(entry["file"].as_str().unwrap())).unwrap();
    list(&folder.join("index.json")).iter().map(read).collect()
}

#[test]
fn files_of_the_user_are_left_alone() {
    let root = tempfile::tempdir().unwrap();
    let own =
        ["a/index.json", "b/000000.npy", "b/000002.npy", "notes.json"].map(|name| root.path().join(name));
    for path in &own {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, "[\n{\"mine\": 1}\n]\n").unwrap();
    }
    for folder in ["a", "b", "clean"] {
        run_with("SOFTTENSOR_DUMP", &root.path().join(folder));
    }
    run_with("SOFTTENSOR_TRACE", &own[3]);
    for path in &own {
        assert_eq!(list(path), [serde_json::json!({ "mine": 1 })]);
    }
    let expected = dumped(&root.path().join("clean"));
    assert_eq!(dumped(&root.path().join("a/run-1")), expected);
    assert_eq!(dumped(&root.path().join("b")), expected);
    assert!(!list(&root.path().join("notes.1.json")).is_empty());
}

#[test]
fn a_second_run_takes_the_named_place_and_the_first_is_kept() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("dump");
    let trace = root.path().join("trace.json");
    let run = || {
        run_with("SOFTTENSOR_DUMP", &folder);
        run_with("SOFTTENSOR_TRACE", &trace);
        (dumped(&folder), list(&trace))
    };
    let first = run();
    let second = run();
    assert_eq!(second.0, first.0);
    assert_eq!(second.1.len(), first.1.len());
    assert_ne!(second.1[0]["pid"], first.1[0]["pid"]);
    assert_eq!((dumped(&folder.join("run-1")), list(&root.path().join("trace.1.json"))), first);
}

#[test]
fn parallel_processes_each_get_whole_output() {
    let root = tempfile::tempdir().unwrap();
    let path = |name: &str| root.path().join(name);
    let test = std::thread::current().name().unwrap().to_owned();
    run_with("SOFTTENSOR_DUMP", &path("alone"));
    run_with("SOFTTENSOR_TRACE", &path("alone.json"));
    std::thread::scope(|scope| {
        for (variable, name) in [("SOFTTENSOR_DUMP", "dump"), ("SOFTTENSOR_TRACE", "trace.json")].repeat(4) {
            let thread = std::thread::Builder::new().name(test.clone());
            thread.spawn_scoped(scope, move || run_with(variable, &path(name))).unwrap();
        }
    });
    for folder in ["dump", "dump/run-1", "dump/run-2", "dump/run-3"] {
        assert_eq!(dumped(&path(folder)), dumped(&path("alone")));
    }
    for trace in ["trace.json", "trace.1.json", "trace.2.json", "trace.3.json"] {
        assert_eq!(list(&path(trace)).len(), list(&path("alone.json")).len());
    }
}

#[test]
fn each_shaders_steps_go_to_a_new_file() {
    let folder = tempfile::tempdir().unwrap();
    (0..2).for_each(|_| run_with("SOFTTENSOR_SHADER_DUMP", folder.path()));
    let [first, second] = ["shader-0000.txt", "shader-0001.txt"]
        .map(|name| std::fs::read_to_string(folder.path().join(name)).unwrap());
    assert!(first.lines().filter(|line| line.starts_with("== ")).count() > 2, "{first}");
    assert_eq!(first.lines().next(), second.lines().next());
}

#[test]
fn shaders_print() {
    let runs = isolated(&[&[]], || {
        let gpu = Gpu::open();
        let shader = glsl(
            r#"#extension GL_EXT_debug_printf : require
            layout(local_size_x = 4) in;
            layout(binding = 0) buffer B { float scale; };
            void main() {
                uint t = gl_LocalInvocationID.x;
                if (t == 2) debugPrintfEXT("lane %u has %.2f and %v2d", t, scale * t, ivec2(-1, 5));
            }"#,
        );
        gpu.compute(&shader, bindings![&gpu.buffer_from(&[0.75f32])], [1; 3]);
        Vec::new()
    });
    assert_eq!(runs[0].stderr.matches("lane ").count(), 1);
    assert!(runs[0].stderr.contains("lane 2 has 1.50 and -1, 5"), "{}", runs[0].stderr);
}
