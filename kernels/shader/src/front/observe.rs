//! The extra code of observed programs, which tells the driver about their accesses.

use softtensor_spirv::Result;
use softtensor_spirv::spv::BuiltIn;

use super::Lowering;
use super::pointer::{Pointer, Space};
use crate::Access;
use crate::interface::{Position, Service};
use crate::ir::{NOWHERE, Node, Ty, Value, field, region};

impl Lowering<'_> {
    pub fn call_if(&mut self, condition: Value, service: Service, args: &[Value]) {
        self.b.open(Node::If(condition));
        self.call_service(service, args, &[]);
        self.b.close();
    }

    /// Reports an access at `place` in `region` where `is_inside` does not hold.
    pub fn report_unless(
        &mut self,
        is_inside: Value,
        access: Access,
        position: Position,
        region: Value,
        place: &[Value],
    ) -> Result<()> {
        let args = [&[region], &self.builtin(BuiltIn::GlobalInvocationId)?[..], place].concat();
        self.call_if(self.b.not(is_inside), Service::OutOfBounds { access, position }, &args);
        Ok(())
    }

    /// Announces an access to a buffer. Each scalar is a distance from `offset` and a size.
    pub fn observe_bytes(
        &mut self,
        pointer: Pointer,
        [region, offset]: [Value; 2],
        scalars: impl IntoIterator<Item = (u32, u32)>,
        access: Access,
    ) -> Result<()> {
        let b = self.b;
        let is_own = b.as_constant(region).is_some_and(|handle| handle < region::FIRST_DESCRIPTOR.into());
        if !self.options.observed || is_own || matches!(pointer.space, Space::Texel(_)) {
            return Ok(());
        }
        let mut runs: Vec<(u32, u32)> = Vec::new();
        for (distance, bytes) in scalars {
            match runs.last_mut() {
                Some((start, length)) if start.wrapping_add(*length) == distance => *length += bytes,
                _ => runs.push((distance, bytes)),
            }
        }
        let length = b.field(region, field::LENGTH, Ty::B32);
        for (distance, bytes) in runs {
            let start = b.select(self.exists(pointer), b.add(offset, distance), b.word(NOWHERE));
            self.call_service(Service::Accessed { access, bytes }, &[region, start], &[]);
            let is_inside = b.not(b.or(b.ult(length, start), b.ult(b.sub(length, start), bytes)));
            match pointer.space {
                Space::Physical(_) => {
                    let address = b.add(self.pointer_to_scalars(pointer)?[0], distance);
                    self.report_unless(is_inside, access, Position::Address(bytes), region, &[address])?;
                }
                _ => self.report_unless(is_inside, access, Position::Bytes(bytes), region, &[start])?,
            }
        }
        Ok(())
    }
}
