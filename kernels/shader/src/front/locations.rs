//! What each scalar of an input or an output variable stands for.

use softtensor_spirv::spv::{BuiltIn, Decoration};
use softtensor_spirv::{Id, Result, Type, invalid, unsupported};

use super::Lowering;
use super::types::MatrixLayout;
use crate::ir::{Number, Varying};

#[derive(Clone, Copy)]
pub struct Scalar {
    pub number: Number,
    pub meaning: Meaning,
    pub qualifiers: Qualifiers,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    /// With its position among the built-in's scalars.
    BuiltIn(BuiltIn, u32),
    /// A number of 64 bits takes the next word too.
    Varying(Varying),
}

/// The decorations that a variable or a member passes on to all that it holds.
#[derive(Clone, Copy, Default)]
pub struct Qualifiers {
    pub is_flat: bool,
    pub has_no_perspective: bool,
    pub is_at_centroid: bool,
    pub is_at_sample: bool,
    /// Whether it is the second colour of dual-source blending.
    pub is_second: bool,
    component: u32,
    builtin: Option<BuiltIn>,
}

struct Flattener<'f, 'a> {
    cx: &'f mut Lowering<'a>,
    /// The next free one.
    location: Option<u32>,
    scalars: Vec<Scalar>,
}

/// The scalars of the variable `id`, which has type `ty`.
pub fn flatten(cx: &mut Lowering, id: Id, ty: Id) -> Result<Vec<Scalar>> {
    let module = cx.module;
    let mut flattener = Flattener { cx, location: None, scalars: Vec::new() };
    flattener.decorated(ty, Qualifiers::default(), |kind| module.decoration(id, kind))?;
    Ok(flattener.scalars)
}

impl<'a> Flattener<'_, 'a> {
    fn decorated(
        &mut self,
        ty: Id,
        outer: Qualifiers,
        decoration: impl Fn(Decoration) -> Option<&'a [u32]>,
    ) -> Result<()> {
        let word = |kind| decoration(kind)?.first().copied();
        self.location = word(Decoration::Location).or(self.location);
        let qualifiers = Qualifiers {
            is_flat: outer.is_flat || decoration(Decoration::Flat).is_some(),
            has_no_perspective: outer.has_no_perspective || decoration(Decoration::NoPerspective).is_some(),
            is_at_centroid: outer.is_at_centroid || decoration(Decoration::Centroid).is_some(),
            is_at_sample: outer.is_at_sample || decoration(Decoration::Sample).is_some(),
            is_second: word(Decoration::Index) == Some(1),
            component: word(Decoration::Component).unwrap_or(0),
            builtin: word(Decoration::BuiltIn).and_then(BuiltIn::from_u32),
        };
        self.part(ty, qualifiers)
    }

    fn part(&mut self, ty: Id, qualifiers: Qualifiers) -> Result<()> {
        let module = self.cx.module;
        self.cx.spend(1)?;
        match (module.ty(ty)?, qualifiers.builtin) {
            (_, Some(builtin)) => {
                for (index, (number, _)) in (0..).zip(self.cx.flatten(ty, MatrixLayout::default())?) {
                    self.scalars.push(Scalar { number, meaning: of_builtin(builtin, index)?, qualifiers });
                }
                Ok(())
            }
            (Type::Struct { members }, _) => (0..).zip(members).try_for_each(|(index, &member)| {
                self.decorated(member, qualifiers, |kind| module.member_decoration(ty, index, kind))
            }),
            (&Type::Array { element, length }, _) => {
                (0..length).try_for_each(|_| self.part(element, qualifiers))
            }
            (&Type::Matrix { column, count }, _) => {
                (0..count).try_for_each(|_| self.part(column, qualifiers))
            }
            _ => self.vector(ty, qualifiers),
        }
    }

    fn vector(&mut self, ty: Id, qualifiers: Qualifiers) -> Result<()> {
        let number = self.cx.types.number(ty)?;
        let location =
            self.location.ok_or_else(|| invalid!("an input or an output of type %{ty} has no location"))?;
        let words = u64::from(number.width().div_ceil(32));
        let first = 4 * u64::from(location) + u64::from(qualifiers.component);
        let end = first + words * self.cx.types.get(ty)?.scalars;
        if end > (4 * Varying::LOCATIONS).into() {
            return Err(unsupported!(
                "location {}, where the last is {}",
                (end - 1) / 4,
                Varying::LOCATIONS - 1
            ));
        }
        let meanings = (first..end).step_by(words as usize).map(|word| Meaning::Varying(Varying(word as u8)));
        self.scalars.extend(meanings.map(|meaning| Scalar { number, meaning, qualifiers }));
        self.location = Some(end.div_ceil(4) as u32);
        Ok(())
    }
}

/// Distances pass between the stages as any other number does.
fn of_builtin(builtin: BuiltIn, index: u32) -> Result<Meaning> {
    let first = match builtin {
        BuiltIn::ClipDistance => Varying::FIRST_CLIP_DISTANCE,
        BuiltIn::CullDistance => Varying::FIRST_CULL_DISTANCE,
        _ => return Ok(Meaning::BuiltIn(builtin, index)),
    };
    if index >= Varying::DISTANCES.into() {
        return Err(unsupported!("more than {} elements of {builtin:?}", Varying::DISTANCES));
    }
    Ok(Meaning::Varying(Varying(first + index as u8)))
}
