//! The SPIR-V of a model's modules. Source code goes through glslang, which knows the tensor extension.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use softtensor_vgf::{Code, Model, Module};

/// Reads `NAME=FILE`.
pub fn parse_substitute(text: &str) -> Result<(String, PathBuf)> {
    let (name, path) = text.split_once('=').context("it must be MODULE=FILE")?;
    Ok((name.into(), path.into()))
}

/// Leaves every module that a segment uses as SPIR-V.
pub fn resolve(model: &mut Model, substitutes: &[(String, PathBuf)]) -> Result<()> {
    for (name, path) in substitutes {
        let names: Vec<_> = model.modules.iter().map(|module| module.name).collect();
        ensure!(names.contains(&name.as_str()), "the model has no module {name:?}, but only {names:?}");
        let bytes = fs::read(path).with_context(|| format!("cannot read {path:?}"))?;
        for module in model.modules.iter_mut().filter(|module| module.name == name) {
            let language =
                if path.extension().is_some_and(|extension| extension == "hlsl") { "hlsl" } else { "glsl" };
            let is_spirv = bytes.starts_with(&0x0723_0203_u32.to_le_bytes());
            module.code = Code::Spirv(if is_spirv {
                bytemuck::pod_collect_to_vec(&bytes)
            } else {
                compile(module, &bytes, language)?
            });
        }
    }
    for segment in &model.segments {
        let module = &mut model.modules[segment.module];
        module.code = Code::Spirv(match module.code {
            Code::Spirv(_) => continue,
            Code::Glsl(source) => compile(module, source.as_bytes(), "glsl")?,
            Code::Hlsl(source) => compile(module, source.as_bytes(), "hlsl")?,
            Code::Missing => bail!("module {:?} has no code; give it with --shader MODULE=FILE", module.name),
        });
    }
    Ok(())
}

fn compile(module: &Module, source: &[u8], language: &str) -> Result<Vec<u32>> {
    let name = module.name;
    let folder = tempfile::tempdir()?;
    let file = format!("module.comp.{language}");
    fs::write(folder.path().join(&file), source)?;
    let mut command = Command::new("glslang");
    command.current_dir(&folder).args([
        "--target-env",
        "vulkan1.3",
        "-o",
        "module.spv",
        "-e",
        module.entry_point,
        &file,
    ]);
    if language == "glsl" {
        command.args(["--source-entrypoint", "main"]);
    }
    let output = command.output().with_context(|| {
        format!(
            "module {name:?} is source code; put glslang on PATH, or give SPIR-V with --shader MODULE=FILE"
        )
    })?;
    let log = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "glslang cannot compile module {name:?}:\n{}", log.trim_end());
    Ok(bytemuck::pod_collect_to_vec(&fs::read(folder.path().join("module.spv"))?))
}
