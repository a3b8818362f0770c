//! Everything that compiled code depends on, as plain values that can be hashed and stored.

use std::borrow::Cow;
use std::sync::Arc;

use borsh::{BorshDeserialize, BorshSerialize};
use softtensor_graph::{Graph, Port, Request};
use softtensor_shader::graphics::GraphicsProgram;
use softtensor_shader::{Options, Program, Source, Specialization};
use softtensor_tensor::{Element, Layout, ReadSpan, TensorRef};

use super::optical_flow::{FlowNode, FlowSource};
use crate::core::error::Message;
use crate::core::format::Format;
use crate::objects::prelude::*;
use crate::objects::tensor::Description;

#[derive(Clone)]
pub enum Code {
    Graphics(Arc<GraphicsProgram>),
    Compute(Arc<Program>),
    Graph(Arc<Graph>),
    OpticalFlow(Arc<FlowNode>),
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct PipelineSource<'a> {
    /// The compute shader, the graph or the vertex shader. Empty for optical flow.
    pub module: ModuleSource<'a>,
    pub kind: SourceKind<'a>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub enum SourceKind<'a> {
    Compute,
    Graph(GraphInputs<'a>),
    /// The code depends on no other state of the pipeline until it draws.
    Graphics {
        fragment: Option<ModuleSource<'a>>,
    },
    OpticalFlow(FlowSource),
}

#[derive(Default, BorshSerialize, BorshDeserialize)]
pub struct ModuleSource<'a> {
    words: Arc<Vec<u32>>,
    entry_point: Cow<'a, str>,
    /// Each constant's id and bytes.
    specialization: Vec<(u32, Cow<'a, [u8]>)>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct GraphInputs<'a> {
    /// Each with its id, and its elements with no padding, which may hold anything.
    pub constants: Vec<(u32, Shape, Cow<'a, [u8]>)>,
    /// Each with its set, binding and array element.
    pub resources: Vec<([u32; 3], Shape)>,
}

#[derive(BorshSerialize, BorshDeserialize)]
pub struct Shape {
    format: i32,
    dims: Vec<usize>,
    strides: Vec<usize>,
}

impl Shape {
    pub fn of(Description { format, layout, .. }: &Description) -> Self {
        Self {
            format: format.format.vulkan.as_raw(),
            dims: layout.dims().to_vec(),
            strides: layout.strides().to_vec(),
        }
    }

    fn decode(&self) -> Option<(Element, Layout)> {
        Some((
            Format::find(vk::Format::from_raw(self.format))?.as_tensor_format()?.element,
            Layout::strided(&self.dims, &self.strides)?,
        ))
    }
}

/// The shader compiler maps a stack of its own.
const SHADER_COMPILER_STACK: usize = 32 << 20;

/// A generous guess at what a compiler allocates for a module. The compilers' own lists cannot fail gracefully.
fn working_memory(words: usize) -> usize {
    const BYTES_PER_WORD: usize = 2 << 10;
    // The largest modules are mostly constants, which take far less.
    const MOST_FOR_CODE: usize = 256 << 20;
    (words * BYTES_PER_WORD).min(MOST_FOR_CODE) + 4 * size_of::<u32>() * words
}

/// The error of a compiler. Creating a pipeline has no code of its own for what is unsupported.
fn refusal(unsupported: bool, text: String) -> Error {
    if unsupported {
        Error::unsupported(vk::Result::ERROR_UNKNOWN, text)
    } else {
        invalid!("VUID-VkShaderModuleCreateInfo-pCode-08737", [], "{text}")
    }
}

impl From<softtensor_graph::Error> for Error {
    fn from(error: softtensor_graph::Error) -> Self {
        use softtensor_graph::Error::*;
        match error {
            OutOfMemory(_) => Error::new(
                vk::Result::ERROR_OUT_OF_HOST_MEMORY,
                Message::new("out-of-memory", &[], error.to_string()),
            ),
            Unsupported(_) => refusal(true, error.to_string()),
            _ => invalid!(broken_rule(&error), [], "{error}"),
        }
    }
}

/// The rule that an invalid graph breaks.
pub fn broken_rule(error: &softtensor_graph::Error) -> &'static str {
    match error {
        softtensor_graph::Error::Constant(_) => "VUID-RuntimeSpirv-pNext-09921",
        softtensor_graph::Error::Resource(_) => "VUID-RuntimeSpirv-pNext-09923",
        softtensor_graph::Error::UnshapedInterface(_) => "VUID-RuntimeSpirv-pNext-09919",
        softtensor_graph::Error::UnshapedConstant(_) => "VUID-RuntimeSpirv-pNext-09920",
        _ => "VUID-VkShaderModuleCreateInfo-pCode-08737",
    }
}

impl<'a> ModuleSource<'a> {
    pub fn new(
        words: Arc<Vec<u32>>,
        entry_point: &'a std::ffi::CStr,
        specialization: Option<&'a Input<vk::SpecializationInfo>>,
    ) -> Result<Self> {
        let (entries, data) =
            specialization.map_or((&[][..], &[][..]), |info| (info.map_entries(), info.data()));
        let value = |entry: &vk::SpecializationMapEntry| match data
            .get(entry.offset as usize..)
            .and_then(|rest| rest.get(..entry.size))
        {
            Some(bytes) => Ok((entry.constant_id, bytes.into())),
            None => Err(invalid!(
                "VUID-VkSpecializationInfo-pMapEntries-00774",
                [],
                "{entry:?} lies outside the {} bytes of data",
                data.len()
            )),
        };
        let specialization = entries.iter().map(value).collect::<Result<_>>()?;
        Ok(Self { words, entry_point: entry_point.to_string_lossy(), specialization })
    }

    fn specialization(&self) -> Specialization {
        let mut specialization = Specialization::new();
        self.specialization.iter().for_each(|(id, bytes)| specialization.insert(*id, bytes));
        specialization
    }

    fn as_shader<'s>(&'s self, specialization: &'s Specialization) -> Source<'s> {
        Source { words: &self.words, entry_point: &self.entry_point, specialization }
    }
}

impl From<softtensor_shader::Error> for Error {
    fn from(error: softtensor_shader::Error) -> Self {
        refusal(matches!(error, softtensor_shader::Error::Unsupported(_)), error.to_string())
    }
}

/// Call just before shaders of so many words are compiled.
fn shader_options(device: &Device, words: usize) -> Result<Options> {
    ensure_room(SHADER_COMPILER_STACK + working_memory(words))?;
    let mut options = Options::new(device.settings.isa);
    options.native = device.settings.native_shaders;
    options.recompile = device.settings.recompile;
    options.subgroup_size = device.settings.subgroup_size;
    options.observed = device.interests.shaders;
    options.verifies = device.settings.verifies_shaders;
    options.dump = device.observer.as_ref().and_then(|observer| observer.shader_compiling(device));
    Ok(options)
}

impl PipelineSource<'_> {
    pub fn compile(&self, device: &Device) -> Result<Code> {
        let _mode = softtensor_tensor::DefaultFloatMode::enter();
        let module = &self.module;
        let specialization = module.specialization();
        match &self.kind {
            SourceKind::Compute => {
                let options = shader_options(device, module.words.len())?;
                Ok(Code::Compute(Arc::new(Program::compile(module.as_shader(&specialization), &options)?)))
            }
            SourceKind::Graphics { fragment } => {
                let fragment_words = fragment.as_ref().map_or(0, |fragment| fragment.words.len());
                let options = shader_options(device, module.words.len() + fragment_words)?;
                let fragment = fragment.as_ref().map(|fragment| (fragment, fragment.specialization()));
                let fragment = fragment.as_ref().map(|(fragment, values)| fragment.as_shader(values));
                let program =
                    GraphicsProgram::compile(module.as_shader(&specialization), fragment, &options)?;
                Ok(Code::Graphics(Arc::new(program)))
            }
            SourceKind::Graph(inputs) => self.compile_graph(device, &specialization, inputs),
            SourceKind::OpticalFlow(source) => {
                Ok(Code::OpticalFlow(source.compile().ok_or(vk::Result::ERROR_UNKNOWN)?))
            }
        }
    }

    fn compile_graph(
        &self,
        device: &Device,
        specialization: &Specialization,
        inputs: &GraphInputs,
    ) -> Result<Code> {
        let ModuleSource { words, entry_point, .. } = &self.module;
        ensure_room(working_memory(words.len()))?;
        let constants = inputs.constants.iter().map(|(id, shape, bytes)| {
            let (element, layout) = shape.decode()?;
            Some((*id, TensorRef::new(ReadSpan::from_slice(bytes), element, layout.to_packed())?))
        });
        let resources = inputs.resources.iter().map(|&([set, binding, element], ref shape)| {
            shape.decode().map(|(ty, layout)| (Port { set, binding, element }, ty, layout))
        });
        // Only a source from forged cache data can fail to decode.
        let constants: Vec<_> = constants.collect::<Option<_>>().ok_or(vk::Result::ERROR_UNKNOWN)?;
        let resources: Vec<_> = resources.collect::<Option<_>>().ok_or(vk::Result::ERROR_UNKNOWN)?;
        let request = Request {
            words,
            entry_point,
            specialization,
            constants: &constants,
            resources: &resources,
            isa: device.settings.isa,
        };
        let inspection = device.interests.graphs;
        Ok(Code::Graph(Arc::new(Graph::compile_inspected(&request, inspection, &device.pool)?)))
    }
}
