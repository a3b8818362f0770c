//! SPIR-V from source text, by the Khronos tools on the search path.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::PathBuf;
use std::process::Command;

/// Runs `PROGRAM ARGUMENTS INPUT -o OUTPUT` and returns the output's words.
///
/// Starting glslang is most of a test's time. So `scripts/test`, which runs the tests several times, names a folder in
/// `CONFORMANCE_SPIRV_CACHE`, where outputs are kept.
#[track_caller]
pub fn run_spirv_tool(program: &str, arguments: &[&str], input: &[u8]) -> Vec<u32> {
    let Some(cache) = std::env::var_os("CONFORMANCE_SPIRV_CACHE").map(PathBuf::from) else {
        return bytemuck::pod_collect_to_vec(&run_afresh(program, arguments, input));
    };
    let mut hasher = DefaultHasher::new();
    (program, arguments, input).hash(&mut hasher);
    let path = cache.join(format!("{:016x}.spv", hasher.finish()));
    if !path.exists() {
        let mut file = tempfile::NamedTempFile::new_in(cache).unwrap();
        file.write_all(&run_afresh(program, arguments, input)).unwrap();
        file.persist(&path).unwrap();
    }
    bytemuck::pod_collect_to_vec(&std::fs::read(path).unwrap())
}

#[track_caller]
fn run_afresh(program: &str, arguments: &[&str], input: &[u8]) -> Vec<u8> {
    let directory = tempfile::tempdir().unwrap();
    let source = directory.path().join("in.comp");
    let binary = directory.path().join("out.spv");
    std::fs::write(&source, input).unwrap();
    let output = match Command::new(program).args(arguments).arg(&source).arg("-o").arg(&binary).output() {
        Ok(output) => output,
        Err(error) => panic!("cannot run {program} ({error}); run this under scripts/with-tools"),
    };
    let [input, stdout, stderr] = [input, &output.stdout, &output.stderr].map(String::from_utf8_lossy);
    assert!(output.status.success(), "{program} failed:\n{stdout}{stderr}\n{input}");
    std::fs::read(binary).unwrap()
}

const PRELUDE: &str = "#version 460
#extension GL_ARM_tensors : enable
#extension GL_EXT_shader_explicit_arithmetic_types : enable
#extension GL_EXT_shader_8bit_storage : enable
#extension GL_EXT_shader_16bit_storage : enable
#extension GL_EXT_nonuniform_qualifier : enable
";

/// Compiles a compute shader. Source with no `#version` gets one, and the common extensions.
#[track_caller]
pub fn glsl(source: &str) -> Vec<u32> {
    glsl_with(source, &[])
}

/// The same with further options for glslang, such as `-DTYPE=float`.
#[track_caller]
pub fn glsl_with(source: &str, options: &[&str]) -> Vec<u32> {
    let prelude = if source.contains("#version") { "" } else { PRELUDE };
    let arguments = [&["--target-env", "vulkan1.3", "--quiet"], options].concat();
    run_spirv_tool("glslang", &arguments, format!("{prelude}{source}").as_bytes())
}

/// Compiles a vertex and a fragment shader.
#[track_caller]
pub fn glsl_stages([vertex, fragment]: [&str; 2]) -> [Vec<u32>; 2] {
    [glsl_with(vertex, &["-S", "vert"]), glsl_with(fragment, &["-S", "frag"])]
}

#[track_caller]
pub fn assemble(source: &str) -> Vec<u32> {
    run_spirv_tool("spirv-as", &["--target-env", "vulkan1.3"], source.as_bytes())
}
