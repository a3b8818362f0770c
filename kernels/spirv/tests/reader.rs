//! The reader on a small module, whole and damaged.

use softtensor_spirv::spv::{Decoration, MAGIC_NUMBER, Op};
use softtensor_spirv::{Error, Module, Specialization, Type};

fn assemble(instructions: &[(Op, &[u32])]) -> Vec<u32> {
    let mut words = vec![MAGIC_NUMBER, 0x1_0600, 0, 32, 0];
    for &(op, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    }
    words
}

fn sample() -> Vec<u32> {
    assemble(&[
        (Op::Decorate, &[20, Decoration::SpecId as u32, 7]),
        (Op::DecorationGroup, &[20]),
        (Op::GroupDecorate, &[20, 4]),
        (Op::TypeInt, &[1, 32, 0]),
        (Op::Constant, &[1, 2, 1]),
        (Op::Constant, &[1, 3, 2]),
        (Op::SpecConstant, &[1, 4, 1]),
        (Op::SpecConstantOp, &[1, 5, Op::IAdd as u32, 4, 2]),
        (Op::TypeArray, &[6, 1, 2]),
        (Op::TypeArray, &[7, 1, 3]),
        (Op::ConstantComposite, &[6, 8, 3]),
        (Op::ConstantNull, &[7, 9]),
        (Op::SpecConstantOp, &[7, 10, Op::CompositeInsert as u32, 5, 9, 0]),
        (Op::SpecConstantOp, &[7, 11, Op::CompositeInsert as u32, 3, 10, 1]),
        (Op::TypeTensorARM, &[12, 1, 2, 8]),
        (Op::TypeTensorARM, &[13, 1, 3, 11]),
        (Op::ConstantComposite, &[12, 14, 2, 3]),
        (Op::ConstantCompositeReplicateEXT, &[13, 15, 14]),
        (Op::TypeGraphARM, &[16, 1, 13, 13]),
        (Op::GraphARM, &[16, 17]),
        (Op::GraphInputARM, &[13, 18, 2]),
        (Op::GraphEndARM, &[]),
    ])
}

#[test]
fn specialisation_reaches_shapes_and_replicated_constants() {
    let words = sample();
    let module = Module::parse(&words, &Specialization::new()).unwrap();
    assert_eq!(module.scalars(15, 100).unwrap(), [1, 2, 1, 2]);
    assert_eq!(module.graph(17).unwrap().instructions.len(), 1);

    let mut specialization = Specialization::new();
    specialization.insert(7, &2u32.to_le_bytes());
    let module = Module::parse(&words, &specialization).unwrap();
    assert_eq!(module.ty(13).unwrap(), &Type::Tensor { element: 1, rank: Some(2), shape: Some(vec![3, 2]) });
    assert_eq!(module.scalars(15, 100).unwrap(), [1, 2, 1, 2, 1, 2]);
    assert!(matches!(module.scalars(15, 5), Err(Error::Unsupported(_))));
}

#[test]
fn damaged_modules_are_read_or_refused() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut refused = 0;
    for _ in 0..20_000 {
        let mut words = sample();
        for _ in 0..random.usize(1..4) {
            let position = random.usize(..words.len());
            words[position] = if random.bool() { random.u32(..24) } else { random.u32(..) };
        }
        words.truncate(random.usize(..words.len() * 4));
        match Module::parse(&words, &Specialization::new()) {
            Ok(module) => module.ids().for_each(|id| drop(module.scalars(id, 1000))),
            Err(_) => refused += 1,
        }
    }
    assert!((10_000..20_000).contains(&refused), "{refused}");
}
