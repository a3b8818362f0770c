//! Damaged VGF files: each gives an error, or a model whose indices are in range.

use fastrand::Rng;
use softtensor_vgf::Model;

use super::seeds;

/// A graph and a shader. `conformance/programs/test_infer.py` keeps it in step with its source.
const FILE: &[u8] = include_bytes!("segments.vgf");

fn damage(rng: &mut Rng) -> Vec<u8> {
    let mut file = FILE.to_vec();
    for _ in 0..rng.u8(1..5) {
        let at = rng.usize(..file.len() / 4) * 4;
        let word = u32::from_le_bytes(file[at..at + 4].try_into().unwrap());
        let new = match rng.u8(..4) {
            0 => word ^ 1 << rng.u8(..32),
            1 => word.wrapping_add_signed(rng.i32(-16..17)),
            2 => rng.u32(..file.len() as u32),
            _ => rng.choice([0, 1, 1 << 16, 1 << 31, u32::MAX]).unwrap(),
        };
        file[at..at + 4].copy_from_slice(&new.to_le_bytes());
    }
    if rng.u8(..20) == 0 {
        file.truncate(rng.usize(..file.len()));
    }
    file
}

#[test]
fn vgf_files() {
    assert_eq!(Model::read(FILE).unwrap().segments.len(), 2);
    let mut outcomes = [0; 2];
    for seed in seeds(100_000) {
        let file = damage(&mut Rng::with_seed(seed));
        let model = Model::read(&file);
        outcomes[usize::from(model.is_ok())] += 1;
        let Ok(model) = model else { continue };
        for segment in &model.segments {
            assert!(segment.module < model.modules.len(), "seed {seed}");
            let constants = segment.constants.iter().map(|&(_, index)| model.constants[index].resource);
            let mut resources = constants.chain(segment.bindings.iter().map(|slot| slot.resource));
            assert!(resources.all(|resource| resource < model.resources.len()), "seed {seed}");
        }
    }
    assert!(outcomes.iter().all(|&count| count > seeds(100_000).count() / 20), "{outcomes:?}");
}
