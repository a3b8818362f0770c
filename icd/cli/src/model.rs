//! What a VGF model's resources hold, once the sizes of its inputs are known.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use softtensor_client::registry;
use softtensor_client::{Format, vk};
use softtensor_graph::{MAX_TENSOR_BYTES, OperatorInfo, Outline, Port, Request};
use softtensor_tensor::{Element, Isa, Layout, ReadSpan, TensorRef};
use softtensor_vgf::{Code, Constant, Model, Resource, Segment, Terminal};

use crate::array::type_name;

/// Reads a file, and lends the model in it to `consume`.
pub fn with_model<R>(path: &Path, consume: impl FnOnce(&mut Model) -> Result<R>) -> Result<R> {
    let context = || format!("cannot read {path:?}");
    let file = std::fs::read(path).with_context(context)?;
    if file.get(4..6) == Some(b"ET") {
        bail!(
            "{path:?} is an ExecuTorch program; export with dump_intermediate_artifacts_to(DIR) to get its .vgf files"
        );
    }
    consume(&mut Model::read(&file).with_context(context)?)
}

pub fn format(resource: &Resource) -> Format {
    Format::from_raw(resource.format as i32)
}

pub fn descriptor_type(resource: &Resource) -> vk::DescriptorType {
    vk::DescriptorType::from_raw(resource.descriptor_type as i32)
}

/// The type of a tensor's elements, or of the channels of an image.
pub fn element(resource: &Resource) -> Result<Element> {
    let row = registry::format(format(resource));
    let name = row.with_context(|| format!("the format {} is unknown", resource.format))?.name;
    let (channels, numeric) = name.trim_start_matches("VK_FORMAT_").split_once('_').unwrap_or_default();
    let widths: Vec<_> = channels.split(['R', 'G', 'B', 'A']).skip(1).collect();
    let width = widths.first().filter(|first| widths.iter().all(|width| width == *first));
    Ok(match (width.copied().unwrap_or_default(), numeric) {
        ("8", "BOOL_ARM") => Element::Bool,
        ("8", "SINT" | "SNORM") => Element::I8,
        ("8", "UINT" | "UNORM") => Element::U8,
        ("16", "SINT" | "SNORM") => Element::I16,
        ("16", "UINT" | "UNORM") => Element::U16,
        ("32", "SINT") => Element::I32,
        ("32", "UINT") => Element::U32,
        ("64", "SINT") => Element::I64,
        ("64", "UINT") => Element::U64,
        ("8", "SFLOAT_FPENCODING_FLOAT8E4M3_ARM") => Element::F8E4M3,
        ("8", "SFLOAT_FPENCODING_FLOAT8E5M2_ARM") => Element::F8E5M2,
        ("16", "SFLOAT_FPENCODING_BFLOAT16_ARM") => Element::Bf16,
        ("16", "SFLOAT") => Element::F16,
        ("32", "SFLOAT") => Element::F32,
        ("64", "SFLOAT") => Element::F64,
        _ => bail!("the format {name} has no counterpart in NumPy"),
    })
}

pub fn is_shaped(resource: &Resource) -> bool {
    resource.shape.iter().all(|&length| length > 0)
}

/// Such as `int8 [1, ?, ?, 3]`.
pub fn describe(resource: &Resource) -> String {
    let lengths =
        resource.shape.iter().map(|&length| if length > 0 { length.to_string() } else { "?".into() });
    let name = element(resource).map_or_else(|_| format!("{:?}", format(resource)), type_name);
    format!("{name} [{}]", Vec::from_iter(lengths).join(", "))
}

/// Such as `input 0 ("image")`.
pub fn terminal_label(direction: &str, index: usize, terminal: &Terminal) -> String {
    match terminal.name {
        "" => format!("{direction} {index}"),
        name => format!("{direction} {index} ({name:?})"),
    }
}

/// Vulkan has no tensors of rank 0, so a scalar has the shape [1].
pub fn layout(resource: &Resource) -> Result<Layout> {
    ensure!(is_shaped(resource), "nothing gives the size of a resource of {}", describe(resource));
    let mut dims: Vec<_> = resource.shape.iter().map(|&length| length as usize).collect();
    dims.extend(dims.is_empty().then_some(1));
    let packed = Layout::packed(&dims, element(resource)?.size());
    packed
        .filter(|layout| layout.size() <= MAX_TENSOR_BYTES)
        .with_context(|| format!("a resource of {} is too large", describe(resource)))
}

/// The bytes that a constant's description makes the driver read must be there.
pub fn check_constant(resource: &Resource, constant: &Constant) -> Result<()> {
    let needed = layout(resource)?.size();
    ensure!(
        constant.data.len() >= needed,
        "a constant of {} has {} bytes, but needs {needed}",
        describe(resource),
        constant.data.len()
    );
    Ok(())
}

/// Checks a graph segment whose inputs have their sizes, gives sizes to its outputs, and returns its operators.
pub fn outline_graph(model: &mut Model, segment: usize) -> Result<Vec<OperatorInfo>> {
    let Segment { module, ref bindings, ref constants, .. } = model.segments[segment];
    let Code::Spirv(words) = &model.modules[module].code else { bail!("its graph has no SPIR-V") };
    let mut resources = Vec::new();
    for binding in bindings.iter().filter(|binding| is_shaped(&model.resources[binding.resource])) {
        let resource = &model.resources[binding.resource];
        let port = Port { set: binding.set, binding: binding.binding, element: 0 };
        resources.push((port, element(resource)?, layout(resource)?));
    }
    let mut tensors = Vec::new();
    for &(id, index) in constants {
        let constant = &model.constants[index];
        let resource = &model.resources[constant.resource];
        check_constant(resource, constant)?;
        let tensor =
            TensorRef::new(ReadSpan::from_slice(constant.data), element(resource)?, layout(resource)?);
        tensors.push((id, tensor.context("a constant does not fit its data")?));
    }
    let Outline { operators, ports } = Outline::read(&Request {
        words,
        entry_point: model.modules[module].entry_point,
        specialization: &Default::default(),
        constants: &tensors,
        resources: &resources,
        isa: Isa::best(),
    })?;
    for info in ports.iter().filter(|info| info.is_output) {
        let at_port = bindings
            .iter()
            .find(|binding| (binding.set, binding.binding) == (info.port.set, info.port.binding));
        let resource = at_port.with_context(|| format!("it binds nothing to {}", info.port))?.resource;
        if !is_shaped(&model.resources[resource]) {
            model.resources[resource].shape =
                info.layout.dims().iter().map(|&length| length as i64).collect();
        }
    }
    Ok(operators)
}

pub fn segment_label(model: &Model, index: usize) -> String {
    format!("segment {index} ({:?})", model.segments[index].name)
}
