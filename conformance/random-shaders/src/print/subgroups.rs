//! Subgroup operations.

use super::Printer;
use crate::tree::{Source, Span, Subgroup};
use crate::types::Basic;

impl Printer<'_> {
    pub fn subgroup(&mut self, op: Subgroup, ty: Basic, args: &str) -> String {
        self.extensions.extend([
            "KHR_shader_subgroup_vote",
            "KHR_shader_subgroup_ballot",
            "KHR_shader_subgroup_arithmetic",
            "KHR_shader_subgroup_clustered",
            "KHR_shader_subgroup_shuffle",
            "KHR_shader_subgroup_shuffle_relative",
            "KHR_shader_subgroup_quad",
            "EXT_shader_subgroup_extended_types_int8",
            "EXT_shader_subgroup_extended_types_int16",
            "EXT_shader_subgroup_extended_types_int64",
            "EXT_shader_subgroup_extended_types_float16",
        ]);
        let prefix = |span| match span {
            Span::Whole => "",
            Span::Inclusive => "Inclusive",
            Span::Exclusive => "Exclusive",
            Span::Cluster(_) => "Clustered",
        };
        match op {
            Subgroup::Elect => "subgroupElect()".into(),
            Subgroup::All => format!("subgroupAll({args})"),
            Subgroup::Any => format!("subgroupAny({args})"),
            Subgroup::AllEqual => format!("subgroupAllEqual({args})"),
            Subgroup::Ballot => format!("subgroupBallot({args}).x"),
            Subgroup::BallotCount(span) => {
                format!("subgroupBallot{}BitCount(subgroupBallot({args}))", prefix(span))
            }
            Subgroup::LowestLane => "subgroupBallotFindLSB(subgroupBallot(true))".into(),
            Subgroup::HighestLane => "subgroupBallotFindMSB(subgroupBallot(true))".into(),
            Subgroup::BroadcastFirst => format!("subgroupBroadcastFirst({args})"),
            Subgroup::Combine(op, Span::Cluster(size)) => format!("subgroupClustered{op:?}({args}, {size})"),
            Subgroup::Combine(op, span) => format!("subgroup{}{op:?}({args})", prefix(span)),
            Subgroup::Shuffle(source) => format!("{}({args})", self.define_shuffle(source, ty)),
        }
    }

    /// Defines a shuffle that does not use the values of inactive lanes, and returns its name.
    fn define_shuffle(&mut self, source: Source, ty: Basic) -> String {
        let (call, lane) = match source {
            Source::Lane => ("Shuffle(x, n)".into(), "n".into()),
            Source::Xor => ("ShuffleXor(x, n)".into(), "own ^ n".into()),
            Source::Up => ("ShuffleUp(x, n)".into(), "own - n".into()),
            Source::Down => ("ShuffleDown(x, n)".into(), "own + n".into()),
            Source::Broadcast(lane) => (format!("Broadcast(x, {lane})"), format!("{lane}u")),
            Source::QuadBroadcast(lane) => {
                (format!("QuadBroadcast(x, {lane})"), format!("own & ~3u | {lane}u"))
            }
            Source::QuadSwap(bits) => {
                let direction = ["Horizontal", "Vertical", "Diagonal"][bits as usize - 1];
                (format!("QuadSwap{direction}(x)"), format!("own ^ {bits}u"))
            }
        };
        let name = format!("shuffle{source:?}").replace(['(', ')'], "");
        self.helpers.insert(format!(
            "{ty} {name}({ty} x, uint n) {{
    uint own = gl_SubgroupInvocationID, lane = {lane};
    {ty} other = subgroup{call};
    uvec4 lanes = subgroupBallot(true);
    return lane < gl_SubgroupSize && subgroupBallotBitExtract(lanes, lane) ? other : x;
}}"
        ));
        name
    }
}
