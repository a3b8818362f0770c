//! From GLSL to SPIR-V, and through spirv-opt.

use std::process::Command;

use crate::libraries::Libraries;

pub enum Compiler {
    Libraries(Libraries),
    /// Slower, but under an emulator only the host's programs are at hand.
    Programs,
}

impl Compiler {
    /// The error is the log.
    pub fn compile(&self, glsl: &str) -> Result<Vec<u32>, String> {
        match self {
            Self::Libraries(libraries) => libraries.compile(glsl),
            Self::Programs => run("glslang", "--target-env vulkan1.3 -S comp", glsl.as_bytes()),
        }
    }

    pub fn is_valid(&self, spirv: &[u32]) -> bool {
        self.spirv_opt(spirv, "").is_some()
    }

    /// Runs the passes that the flags name. With none, it validates the module.
    pub fn spirv_opt(&self, spirv: &[u32], flags: &str) -> Option<Vec<u32>> {
        match self {
            Self::Libraries(libraries) => libraries.spirv_opt(spirv, flags),
            Self::Programs => {
                let rules = if flags.is_empty() { "--scalar-block-layout" } else { "--skip-validation" };
                run(
                    "spirv-opt",
                    &format!("--target-env=vulkan1.3 {rules} {flags}"),
                    bytemuck::cast_slice(spirv),
                )
                .ok()
            }
        }
    }
}

fn run(program: &str, arguments: &str, input: &[u8]) -> Result<Vec<u32>, String> {
    let directory = tempfile::tempdir().unwrap();
    let [source, result] = ["source", "result"].map(|name| directory.path().join(name));
    std::fs::write(&source, input).unwrap();
    let done =
        Command::new(program).args(arguments.split_whitespace()).arg(source).arg("-o").arg(&result).output();
    let done = done.unwrap_or_else(|error| panic!("{program}: {error}; run this under scripts/with-tools"));
    if !done.status.success() {
        return Err(String::from_utf8_lossy(&[done.stdout, done.stderr].concat()).into_owned());
    }
    Ok(bytemuck::pod_collect_to_vec(&std::fs::read(result).unwrap()))
}
