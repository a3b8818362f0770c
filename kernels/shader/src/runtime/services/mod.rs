//! The work that [`Op::Call`](crate::ir::Op::Call) asks of the host.

mod blocks;
mod image;
mod print;
mod report;
mod trace;
mod variables;

pub use self::image::{ImageRoutine, ImageRoutines, ImageService, RESULT_ROWS, ROUTINE_LANES, Row, Usage};
use super::kernels::{Place, Wave};
use crate::ir::Service;

/// Performs `service`, which has this `number` in its function.
#[inline(always)]
pub fn perform(wave: &mut Wave, service: &Service, number: u32, args: &[Place], results: &[Place]) {
    match *service {
        Service::Print { ref format, ref numbers } => print::print(wave, format, numbers, args),
        Service::Image(ref call) => image::serve(wave, call, number, args, results),
        Service::DecodeBlock(codec) => blocks::decode(wave, codec, args, results),
        Service::Accessed { access, bytes, ref origin } => {
            report::accessed(wave, access, bytes, origin, args)
        }
        Service::OutOfBounds { access, position, ref origin } => {
            report::out_of_bounds(wave, number, access, position, origin, args)
        }
        Service::Misused(ref fault) => variables::misused(wave, number, fault, args),
        Service::UsesShared { bytes, ref fault } => {
            variables::uses_shared(wave, number, bytes, fault.as_deref(), args)
        }
        Service::Trace(ref site) => trace::trace(wave, number, site, args),
        Service::MultiplyMatrices { .. } => unreachable!("a product has a kernel of its own"),
    }
}

/// The low `width` bits of `bits` as a signed number.
fn signed(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}
