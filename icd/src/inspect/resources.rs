//! A shader's resources, with every use of them noted.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use antidote::{Mutex, RwLock};
use serde_json::json;
use softtensor_graph::PortInfo;
use softtensor_image::{Sampler, View};
use softtensor_shader::{
    Access as ShaderAccess, Action, ArrayFault, Memory, Resource, ResourceKind, Resources, Site, Slot,
    TracedLane,
};
use softtensor_tensor::{BackedTensor, Element, Span, TensorRef};
use vk::AccessFlags2 as Access;

use super::command::{CommandInspector, Name};
use super::footprint::Footprint;
use super::hazards::AccessKind;
use super::races::{Detector, Race};
use super::range_index::RangeIndex;
use super::{poison, race_message};
use crate::core::settings::Check;
use crate::objects::command_buffer::{Scope, host_addresses};
use crate::objects::descriptor::{describe_slot, slot_of_port};
use crate::objects::observer::{NamedResources, ResourceWatcher};
use crate::objects::prelude::*;

const STORAGE_READ: Access =
    Access::from_raw(Access::SHADER_READ.as_raw() | Access::SHADER_STORAGE_READ.as_raw());
const STORAGE_WRITE: Access =
    Access::from_raw(Access::SHADER_WRITE.as_raw() | Access::SHADER_STORAGE_WRITE.as_raw());

/// So many resources are searched in turn, with no lock. Few shaders use more.
const FEW_RESOURCES: usize = 16;

/// A descriptor, or an allocation that the shader reached by its address.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    Descriptor(Slot, u32),
    Address(u64),
}

struct UsedResource<'a> {
    place: Place,
    name: Name,
    whole: Span<'a>,
    tensor: Option<BackedTensor<'a>>,
    is_image: bool,
    /// What the shader may do through this place.
    reads: Access,
    written: bool,
    /// For reads, writes and atomics.
    footprints: [Footprint; 3],
    reported_uninitialized: AtomicBool,
}

pub struct WatchedResources<'a> {
    resources: &'a dyn NamedResources,
    inspector: &'a CommandInspector<'a>,
    stage: vk::PipelineStageFlags2,
    declared: &'a [Resource],
    places: Mutex<BTreeSet<Place>>,
    /// Every access searches this, so it is read with no lock.
    used: boxcar::Vec<UsedResource<'a>>,
    /// The host addresses of those after the first [`FEW_RESOURCES`].
    later_used: RwLock<RangeIndex>,
    reported_out_of_bounds: Mutex<BTreeSet<Option<(Slot, u32)>>>,
    /// The variables of the shader's own that have a finding, and whether that is about bounds.
    misused_variables: Mutex<BTreeSet<(String, bool)>>,
    races: Mutex<Detector>,
}

impl<'a> WatchedResources<'a> {
    /// `declared` is what the shader declares; a graph has none.
    pub fn new(
        resources: &'a dyn NamedResources,
        inspector: &'a CommandInspector<'a>,
        stage: vk::PipelineStageFlags2,
        declared: &'a [Resource],
    ) -> Self {
        Self {
            resources,
            inspector,
            stage,
            declared,
            places: Mutex::default(),
            used: boxcar::Vec::new(),
            later_used: RwLock::new(RangeIndex::default()),
            reported_out_of_bounds: Mutex::default(),
            misused_variables: Mutex::default(),
            races: Mutex::default(),
        }
    }

    fn name(&self, slot: Slot, index: u32) -> Name {
        let owner = self.resources.owner(slot, index);
        let place = describe_slot(slot, index);
        Name {
            text: owner.map_or(format!("the resource at {place}"), ToString::to_string),
            subject: owner.map(|owner| owner.subject()),
        }
    }

    fn declarations(&self, slot: Slot) -> impl Iterator<Item = &Resource> + Clone {
        self.declared.iter().filter(move |resource| resource.slot == slot)
    }

    fn note_place(&self, place: Place, first_use: impl FnOnce() -> UsedResource<'a>) {
        let mut places = self.places.lock();
        if places.insert(place) {
            let index = self.used.push(first_use());
            if index >= FEW_RESOURCES {
                self.later_used.write().insert(host_addresses(self.used[index].whole), index);
            }
        }
    }

    /// A resource that holds a host address and passes a test.
    fn find_at(&self, address: usize, test: impl Fn(&UsedResource) -> bool) -> Option<&UsedResource<'a>> {
        let fits = |used: &&UsedResource| host_addresses(used.whole).contains(&address) && test(used);
        let found = (0..FEW_RESOURCES).map_while(|index| self.used.get(index)).find(fits);
        if found.is_some() || self.used.count() <= FEW_RESOURCES {
            return found;
        }
        let candidates = self.later_used.read().candidates(address);
        candidates.into_iter().map(|index| &self.used[index]).find(fits)
    }

    /// Notes the first use of a descriptor, and lets `first` add to the note.
    fn note(&self, slot: Slot, index: u32, whole: Span<'a>, first: impl FnOnce(&mut UsedResource<'a>)) {
        let place = Place::Descriptor(slot, index);
        self.note_place(place, || {
            let reads = self.declarations(slot).fold(Access::SHADER_READ, |reads, resource| {
                reads
                    | match resource.kind {
                        ResourceKind::UniformBuffer => Access::UNIFORM_READ,
                        ResourceKind::SampledImage
                        | ResourceKind::CombinedImageSampler
                        | ResourceKind::UniformTexelBuffer => Access::SHADER_SAMPLED_READ,
                        ResourceKind::InputAttachment => Access::INPUT_ATTACHMENT_READ,
                        _ => STORAGE_READ,
                    }
            });
            let mut used = UsedResource::new(
                place,
                self.name(slot, index),
                whole,
                reads,
                self.declarations(slot).any(|resource| resource.written),
            );
            first(&mut used);
            used
        });
    }

    fn check_view(&self, slot: Slot, index: u32, name: &Name, tensor: &TensorRef) {
        let mut expected = self.declarations(slot).filter_map(|resource| match resource.kind {
            ResourceKind::Tensor { rank, element } => Some((rank as usize, element)),
            _ => None,
        });
        let rank = tensor.layout().rank();
        let element = tensor.element();
        // An unsigned type in SPIR-V has no signedness, and takes both.
        let signless = |declared| {
            [Element::U8, Element::U16, Element::U32, Element::U64].contains(&declared)
                && element.is_integer()
                && element.size() == declared.size()
        };
        let matches = |(wanted_rank, wanted)| wanted_rank == rank && (wanted == element || signless(wanted));
        if expected.clone().any(matches) {
            return;
        }
        let Some((wanted_rank, wanted)) = expected.next() else { return };
        let place = describe_slot(slot, index);
        let view = &name.text;
        let text = format_args!(
            "declares {place} as {wanted:?} of rank {wanted_rank}, but the view of {view} is {element:?} of rank {rank}"
        );
        self.inspector.report("view-mismatch", Some(name), text);
    }

    /// Notes a graph's use of a tensor, before the graph runs.
    pub fn note_port(&self, port: &PortInfo, tensor: BackedTensor<'a>) {
        let (slot, index) = slot_of_port(port.port);
        self.note(slot, index, tensor.window().span(), |used| {
            (used.tensor, used.written) = (Some(tensor), port.is_output)
        });
        let access = if port.is_output { Access::DATA_GRAPH_WRITE_ARM } else { Access::DATA_GRAPH_READ_ARM };
        self.inspector.access_tensor(self.name(slot, index), access, tensor.window());
    }

    fn dump(&self, used: &UsedResource) {
        let (Some(tensor), Place::Descriptor(slot, element)) = (used.tensor, used.place) else { return };
        let (set, binding) = match slot {
            Slot::Binding { set, binding, .. } => (Some(set), Some(binding)),
            _ => (None, None),
        };
        let name = used.name.subject.as_ref().and_then(|subject| subject.name.as_ref());
        self.inspector.dump(tensor.window(), || {
            let mut origin = json!({ "tensor": name, "written": used.written, "set": set, "binding": binding, "element": element });
            if tensor.is_rolling() {
                origin["full_shape"] = json!(tensor.dims());
            }
            origin
        });
    }

    /// Hands the bytes that the shader touched to the checks.
    fn note_accesses(&self, used: &UsedResource) -> Result {
        let kinds = [
            (AccessKind::Read, used.reads),
            (AccessKind::Write, STORAGE_WRITE),
            (AccessKind::Atomic, STORAGE_READ | STORAGE_WRITE),
        ];
        for ((kind, accesses), footprint) in kinds.into_iter().zip(&used.footprints) {
            let runs = footprint.runs()?;
            let spans = runs.iter().map(|run| used.whole.clamped(run.start, run.len()));
            // Reads that were too narrow to judge one by one may be wide enough together.
            if kind == AccessKind::Read {
                spans.clone().for_each(|span| self.check_read(used, span, None));
            }
            self.inspector.note_access(
                used.name.clone(),
                kind,
                Scope { stages: self.stage, accesses },
                try_collect(spans.map(host_addresses))?,
            );
        }
        Ok(())
    }

    /// `origin` is the place of the read in the shader's source.
    fn check_read(&self, used: &UsedResource, bytes: Span, origin: Option<&str>) {
        let is_new =
            self.inspector.checks(Check::Uninitialized) && !used.reported_uninitialized.load(Relaxed);
        if is_new && poison::find(bytes, used.whole).is_some() {
            let text = origin.map_or(used.name.text.clone(), |origin| format!("{} {origin}", used.name.text));
            self.inspector.check_read(&Name { text, ..used.name.clone() }, used.whole, bytes);
            used.reported_uninitialized.store(true, Relaxed);
        }
    }

    /// A resource that the shader may write, and that holds a host address.
    fn writable_at(&self, address: usize) -> Option<&UsedResource<'a>> {
        self.find_at(address, |used| used.written)
    }

    fn report_race(&self, race: &Race) {
        let used = self.writable_at(race.address).filter(|_| race.memory == Memory::Device);
        let place = match used {
            Some(used) => {
                let offset = race.address - used.whole.as_ptr().addr();
                let layout = used.tensor.as_ref().map(|tensor| tensor.window().layout());
                format!("{} of {}", race_message::part(offset, layout), used.name.text)
            }
            None => race_message::place_in_variable(race),
        };
        self.inspector.report("race", used.map(|used| &used.name), race_message::text(race, &place));
    }
}

impl<'a> UsedResource<'a> {
    fn new(place: Place, name: Name, whole: Span<'a>, reads: Access, written: bool) -> Self {
        let footprints = [(); 3].map(|()| Footprint::new(whole.len()));
        Self {
            place,
            name,
            whole,
            tensor: None,
            is_image: false,
            reads,
            written,
            footprints,
            reported_uninitialized: AtomicBool::new(false),
        }
    }

    /// Returns whether any of the bytes, which must lie in the resource, is new for this kind of access.
    fn mark(&self, inspector: &CommandInspector, kind: AccessKind, bytes: Span) -> bool {
        let start = bytes.as_ptr().addr() - self.whole.as_ptr().addr();
        let marked = self.footprints[kind as usize].mark(start..start + bytes.len());
        marked.inspect_err(|_| inspector.note_lack_of_memory()).unwrap_or(false)
    }
}

impl ResourceWatcher for WatchedResources<'_> {
    fn finish(self: Box<Self>) {
        for (_, used) in &self.used {
            self.dump(used);
            if self.note_accesses(used).is_err() {
                self.inspector.note_lack_of_memory();
            }
        }
        let detector = self.races.lock();
        detector.races.iter().for_each(|race| self.report_race(race));
        if detector.lacks_memory {
            self.inspector.note_lack_of_memory();
        }
    }
}

impl Resources for WatchedResources<'_> {
    fn push_constants(&self) -> &[u8] {
        self.resources.push_constants()
    }

    fn buffer(&self, slot: Slot, index: u32) -> Span<'_> {
        let span = self.resources.buffer(slot, index);
        self.note(slot, index, span, |_| ());
        span
    }

    fn tensor(&self, slot: Slot, index: u32) -> Option<BackedTensor<'_>> {
        let tensor = self.resources.tensor(slot, index)?;
        self.note(slot, index, tensor.window().span(), |used| {
            used.tensor = Some(tensor);
            if self.inspector.checks(Check::Views) {
                self.check_view(slot, index, &used.name, tensor.window());
            }
        });
        Some(tensor)
    }

    fn may_hold_rolling_tensors(&self) -> bool {
        self.resources.may_hold_rolling_tensors()
    }

    /// Texels are not followed one by one, so a view counts as used whole.
    fn image(&self, slot: Slot, index: u32) -> Option<View<'_>> {
        let view = self.resources.image(slot, index)?;
        self.note(slot, index, view.span(), |used| {
            used.is_image = true;
            if self.inspector.is_attachment(view.level_span(0)) {
                return;
            }
            let (kind, accesses) = match (self.declarations(slot).any(|resource| resource.read), used.written)
            {
                (false, false) => return,
                (_, false) => (AccessKind::Read, used.reads),
                (_, true) => (AccessKind::Write, STORAGE_WRITE),
            };
            // The planes may lie in different allocations.
            for plane in std::iter::once(view).chain(view.chroma_planes()) {
                let levels = (0..plane.levels().len()).map(|level| host_addresses(plane.level_span(level)));
                let scope = Scope { stages: self.stage, accesses };
                self.inspector.note_access(used.name.clone(), kind, scope, levels.collect());
            }
        });
        Some(view)
    }

    fn sampler(&self, slot: Slot, index: u32) -> Option<Sampler> {
        self.resources.sampler(slot, index)
    }

    fn address(&self, address: u64) -> Option<(u64, Span<'_>)> {
        let (base, span) = self.resources.address(address)?;
        let name = || Name { text: format!("the memory at device address {base:#x}"), subject: None };
        let place = Place::Address(base);
        self.note_place(place, || UsedResource::new(place, name(), span, STORAGE_READ, true));
        Some((base, span))
    }

    fn cancelled(&self) -> bool {
        self.resources.cancelled()
    }

    fn print(&self, text: &str) {
        self.resources.print(text);
    }

    fn out_of_bounds(&self, descriptor: Option<(Slot, u32)>, text: &str) {
        if self.inspector.checks(Check::Bounds) && self.reported_out_of_bounds.lock().insert(descriptor) {
            let name = descriptor.map(|(slot, index)| self.name(slot, index));
            let target = name.as_ref().map_or("device memory", |name| &name.text);
            self.inspector.report(
                "out-of-bounds",
                name.as_ref(),
                format_args!("goes outside {target}: {text}"),
            );
        }
    }

    fn misused(&self, fault: &ArrayFault, text: &str) {
        if self.misused_variables.lock().insert((fault.variable.clone(), fault.is_out_of_bounds)) {
            let (id, verb) = if fault.is_out_of_bounds {
                ("out-of-bounds", "goes outside")
            } else {
                ("uninitialized", "reads")
            };
            self.inspector.report(id, None, format_args!("{verb} {}: {text}", fault.variable));
        }
    }

    fn traced(&self, number: u32, site: &Arc<Site>, workgroup: [u32; 3], lanes: &[TracedLane]) {
        // Most reads are of inputs, which nothing in the dispatch writes.
        let is_input =
            |lane: &TracedLane| lane.memory == Memory::Device && self.writable_at(lane.address).is_none();
        if !matches!(site.action, Action::Read(_)) || !lanes.iter().all(is_input) {
            self.races.lock().follow(number, site, workgroup, lanes);
        }
    }

    fn accessed(&self, bytes: Span, access: ShaderAccess, origin: &str) {
        let kind = match access {
            ShaderAccess::Read => AccessKind::Read,
            ShaderAccess::Write => AccessKind::Write,
            ShaderAccess::Atomic => AccessKind::Atomic,
        };
        let range = host_addresses(bytes);
        let holds = |used: &UsedResource| range.end <= host_addresses(used.whole).end && !used.is_image;
        // Of resources that alias each other, one that can be used this way gets the blame.
        let suits = |used: &UsedResource| used.written != (kind == AccessKind::Read);
        let found = self.find_at(range.start, |used| holds(used) && suits(used));
        let Some(used) = found.or_else(|| self.find_at(range.start, holds)) else { return };
        if used.mark(self.inspector, kind, bytes) && kind != AccessKind::Write {
            self.check_read(used, bytes, Some(origin));
        }
    }
}
