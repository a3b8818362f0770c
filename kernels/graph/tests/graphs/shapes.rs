//! Graphs that leave out their shapes, or that bend a rule although their meaning is clear.

use softtensor_graph::Error;

use crate::module::*;

fn warnings(module: &Module) -> Vec<String> {
    module.compile().unwrap().warnings().iter().map(Error::to_string).collect()
}

fn refusal(module: &Module) -> String {
    module.compile().err().expect("it is refused").to_string()
}

#[test]
fn a_network_gives_the_same_outputs_without_shapes_or_ranks() {
    for declares in [Declares::Rank, Declares::Element] {
        let module = network_declaring(declares, 3);
        assert_eq!(module.run::<u8>(), network(3).run::<u8>());
        assert!(matches!(module.compile().unwrap().warnings(), [Error::UnshapedInterface(_)]));
    }
    assert!(warnings(&network(3)).is_empty());
}

/// Sums the rows of `a + b`. The module is written for `[1, 2]`.
fn row_sums(declares: Declares) -> Module {
    let mut module = Module::declaring(declares);
    let inputs = [module.input(I32, &[1, 2], &[0; 2]), module.input(I32, &[1, 2], &[0; 2])];
    let operands = [module.int(1), module.op(ADD, I32, &[1, 2], &inputs)];
    module.output(REDUCE_SUM, I32, &[1, 1], &operands);
    module
}

#[test]
fn a_graph_runs_at_the_size_of_its_resources() {
    for (declares, clue) in
        [(Declares::Shape, "input 0 is I32 [1, 2]"), (Declares::Rank, "must have a shape")]
    {
        let mut module = row_sums(declares);
        module.resize(0, &[2, 3], &[1, 2, 3, 4, 5, 6]);
        module.resize(1, &[2, 1], &[10, 100]);
        module.resize::<i32>(2, &[2, 1], &[]);
        assert_eq!(module.run::<i32>(), [36, 315]);
        assert!(warnings(&module)[0].contains(clue));
    }
}

#[test]
fn shapes_that_cannot_agree_name_the_operator() {
    for declares in [Declares::Shape, Declares::Rank] {
        let mut module = row_sums(declares);
        module.resize(0, &[1, 3], &[0; 3]);
        assert!(refusal(&module).contains("operator 0 (ADD"));
        module.resize(0, &[4, 2], &[0; 8]);
        let text = refusal(&module);
        assert!(
            text.contains("output 0, from operator 1 (REDUCE_SUM") && text.contains("I32 [4, 1]"),
            "{text}"
        );
        module.resize(0, &[2], &[0; 2]);
        assert!(refusal(&module).contains("input 0 is I32 ["));
    }
}

#[test]
fn an_inferred_shape_keeps_to_the_limits() {
    let mut module = Module::declaring(Declares::Rank);
    let operands = [module.input(I8, &[2, 2], &[0i8; 4]), module.list(I32, &[i32::MAX; 2])];
    module.output(TILE, I8, &[2, 2], &operands);
    assert!(matches!(module.compile(), Err(Error::Unsupported(text)) if text.contains("TILE")));
}

/// Halves int8 values twice over, into two outputs.
fn halving(mode: i32, zero_type: Element, zero: i32) -> Module {
    let mut module = Module::default();
    let m = &mut module;
    let input = m.input(I8, &[3], &[3i8, -5, 100]);
    let no = m.scalar(Bool, 0);
    let attributes = [m.scalar(Bool, 1), m.int(mode), no, no, no];
    let inputs =
        [input, m.list(I32, &[1 << 30]), m.list(I8, &[31]), m.list(zero_type, &[zero]), m.list(I8, &[0])];
    for _ in 0..2 {
        m.output(RESCALE, I8, &[3], &[attributes, inputs].concat());
    }
    module
}

#[test]
fn rounding_mode_0_and_a_zero_of_the_wrong_width_are_reported_once() {
    for (module, clue) in
        [(halving(0, I8, 0), "rounding_mode is 0"), (halving(1, I32, 0), "must be I8, not I32")]
    {
        assert_eq!(module.run::<i8>(), [2, -2, 50, 2, -2, 50]);
        let warnings = warnings(&module);
        assert!(matches!(&warnings[..], [only] if only.contains(clue) && only.contains("operator 0")));
    }
    assert!(refusal(&halving(4, I8, 0)).contains("rounding_mode is 4"));
    assert!(refusal(&halving(1, I32, 1)).contains("input_zp must be I8, not I32"));
}
