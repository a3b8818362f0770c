//! Runs a dispatch of optical flow.

use softtensor_flow::{Cache, Dispatch, Image, Role, Size};
use softtensor_graph::PortInfo;
use softtensor_image::View;
use softtensor_shader::Resources;
use softtensor_tensor::{Element, Layout, TensorRef};
use vk::DataGraphOpticalFlowExecuteFlagsARM as Flags;

use super::resources::BoundResources;
use super::state::BoundPipeline;
use crate::objects::command_buffer::FlowOptions;
use crate::objects::descriptor::slot_of_port;
use crate::objects::graph_session::Session;
use crate::objects::memory::Bindable;
use crate::objects::observer::CommandObserver;
use crate::objects::pipeline::optical_flow::{Connection, FlowNode, Purpose};
use crate::objects::pipeline::{BindPoint, Pipeline};
use crate::objects::prelude::*;

/// The image that is bound to a connection must be like the one that the pipeline was created for.
///
/// Returns its first level and layer as `[rows, columns, components]`, the form that the debugging tools take.
pub fn check_connection<'a>(
    pipeline: &Object<Pipeline>,
    node: &FlowNode,
    connection: &Connection,
    view: Option<View<'a>>,
) -> Result<TensorRef<'a>> {
    let port = connection.port();
    let purpose = connection.purpose;
    let vuid = BindPoint::Graph.rules().descriptor_valid;
    let view = view.ok_or_else(|| invalid!(vuid, [pipeline], "{port} of {pipeline} holds no image"))?;
    let (format, Size { width, height }) = node.image_for(purpose);
    require!(
        format.texel(false) == Some(*view.format()) && view.samples == 1,
        vuid,
        [pipeline],
        "{port} of {pipeline} takes its {purpose:?} as {format} with one sample, but holds another kind of image"
    );
    let level = view.levels()[0];
    let [columns, rows, _] = level.extent.map(|side| side as usize);
    require!(
        [columns, rows] == [width, height],
        vuid,
        [pipeline],
        "{port} of {pipeline} takes its {purpose:?} as {width}x{height} texels, but holds {columns}x{rows}"
    );

    let element = match purpose {
        Purpose::Input | Purpose::Reference => Element::U8,
        Purpose::Hints | Purpose::Vectors => Element::F16,
        Purpose::Costs => Element::U16,
    };
    let texel = view.format().size;
    let layout =
        Layout::strided(&[rows, columns, texel / element.size()], &[level.row_pitch, texel, element.size()]);
    layout
        .and_then(|layout| TensorRef::new(view.level_span(0), element, layout))
        .ok_or_else(|| invalid!(vuid, [pipeline], "{port} of {pipeline} holds an image whose rows overlap"))
}

/// For the input and the reference, the picture of the last dispatch that the application says it equals.
fn same_as(flags: Flags) -> [Option<Role>; 2] {
    let claim = |flag, role| flags.contains(flag).then_some(role);
    [
        claim(Flags::INPUT_UNCHANGED, Role::Input)
            .or(claim(Flags::INPUT_IS_PREVIOUS_REFERENCE, Role::Reference)),
        claim(Flags::REFERENCE_UNCHANGED, Role::Reference)
            .or(claim(Flags::REFERENCE_IS_PREVIOUS_INPUT, Role::Input)),
    ]
}

pub fn run(
    bound: &BoundPipeline,
    node: &FlowNode,
    session: &Object<Session>,
    options: FlowOptions,
    observer: Option<&dyn CommandObserver>,
) -> Result {
    let resources = BoundResources::new(bound, &[]);
    let tensors = node.connections.iter().map(|connection| {
        let (slot, index) = slot_of_port(connection.port());
        check_connection(bound.pipeline, node, connection, resources.image(slot, index))
    });
    let tensors = tensors.collect::<Result<Vec<_>>>()?;
    let connected = || node.connections.iter().zip(&tensors);
    let image = |purpose| {
        let (_, tensor) = connected().find(|(connection, _)| connection.purpose == purpose)?;
        Some(Image { bytes: tensor.span(), row_pitch: tensor.layout().strides()[0] })
    };
    let required = |purpose| image(purpose).expect("a node has this connection");

    let watcher = observer.map(|observer| {
        let ports = connected().map(|(connection, tensor)| PortInfo {
            port: connection.port(),
            element: tensor.element(),
            layout: *tensor.layout(),
            is_output: connection.is_output(),
        });
        let backed = Vec::from_iter(tensors.iter().map(|&tensor| tensor.into()));
        observer.watch_graph(&resources, session, &Vec::from_iter(ports), &backed)
    });
    let mut history = session.history.lock();
    let dispatch = Dispatch {
        pictures: [required(Purpose::Input), required(Purpose::Reference)],
        vectors: required(Purpose::Vectors),
        hints: image(Purpose::Hints),
        costs: image(Purpose::Costs),
        expected_distance: options.expected_distance as usize,
        transient: session.memory_binding().span(),
        cache: session.cache().map(|binding| Cache {
            memory: binding.span(),
            history: &mut history,
            same_as: same_as(options.flags),
            gives_hints: !options.flags.contains(Flags::DISABLE_TEMPORAL_HINTS),
        }),
    };
    // SAFETY: Vulkan has the application keep all else off a session's memory until the dispatch ends.
    unsafe { node.flow.run(bound.device.settings.isa, &bound.device.pool, dispatch) };
    if let Some(watcher) = watcher {
        watcher.finish();
    }
    Ok(())
}
