//! Full-screen passes.

use softtensor_conformance::*;

use super::Scene;
use super::studio::{FullScreen, SCREEN, SIZE, Studio};

const BYTES: Format = Format::R8G8B8A8_UNORM;
const HALF: Format = Format::R16G16B16A16_SFLOAT;
const PACKED: Format = Format::B10G11R11_UFLOAT_PACK32;

pub fn in_turn(studio: &Studio, passes: Vec<FullScreen>) -> Scene<'_> {
    let output = passes.last().unwrap().output;
    Scene(output, Box::new(move |cmd| passes.iter().for_each(|pass| pass.record(&studio.gpu, cmd))))
}

/// Shares no shader with any scene.
pub fn warm_up(studio: &Studio) -> Scene<'_> {
    let gpu = &studio.gpu;
    let targets = Targets::color(studio.target(BYTES, [256; 2]));
    let vertex = "void main() { gl_Position = vec4(gl_VertexIndex & 1, gl_VertexIndex >> 1, 0, 1); }";
    let fragment = "layout(location = 0) out vec4 color; void main() { color = gl_FragCoord; }";
    let pipeline = gpu.graphics([vertex, fragment], Model::Set, vec![], &targets, DrawOptions::default());
    let output = targets.colors[0];
    let frame = move |cmd| {
        gpu.pass(cmd, &targets, Start::Undefined, || unsafe {
            pipeline.bind(gpu, cmd);
            gpu.cmd_draw(cmd, 3, 1, 0, 0);
        });
    };
    Scene(output, Box::new(frame))
}

/// One bilinear sample for each pixel.
pub fn stretch(studio: &Studio) -> Scene<'_> {
    let source = studio.photo(BYTES, [960, 540], 0.0);
    in_turn(studio, vec![studio.full_screen("copy.frag", vec![studio.clamped(&source)], BYTES, SIZE)])
}

pub fn antialias(studio: &Studio) -> Scene<'_> {
    let source = studio.photo(BYTES, SIZE, 0.0);
    in_turn(studio, vec![studio.full_screen("antialias.frag", vec![studio.clamped(&source)], BYTES, SIZE)])
}

/// The bright parts at half the size, blurred both ways, and added in a tone-mapping pass.
pub fn bloom(studio: &Studio) -> Scene<'_> {
    let source = studio.photo(HALF, SIZE, 0.0);
    let mut passes: Vec<FullScreen> = Vec::new();
    for shader in ["bright.frag", "blur.frag -DAXIS=vec2(1,0)", "blur.frag -DAXIS=vec2(0,1)"] {
        let input = studio.clamped(passes.last().map_or(&source, |pass| &pass.output));
        passes.push(studio.full_screen(shader, vec![input], HALF, SIZE.map(|side| side / 2)));
    }
    let inputs = vec![studio.clamped(&source), studio.clamped(&passes[2].output)];
    passes.push(studio.full_screen("tone_map.frag", inputs, SCREEN, SIZE));
    in_turn(studio, passes)
}

pub fn temporal(studio: &Studio) -> Scene<'_> {
    let [current, history] = [0.0, 0.004].map(|shift| studio.photo(PACKED, SIZE, shift));
    let motion = studio.photo(Format::R16G16_SFLOAT, SIZE, 0.5);
    let inputs = [current, history, motion].iter().map(|image| studio.clamped(image)).collect();
    in_turn(studio, vec![studio.full_screen("temporal.frag", inputs, PACKED, SIZE)])
}

pub fn ray_march(studio: &Studio) -> Scene<'_> {
    in_turn(studio, vec![studio.full_screen("ray_march.frag", vec![], SCREEN, SIZE)])
}

pub fn depth_of_field(studio: &Studio) -> Scene<'_> {
    let format = Format::R16G16B16A16_SFLOAT;
    let source = studio.clamped(&studio.photo(format, SIZE, 0.0));
    in_turn(studio, vec![studio.full_screen("depth_of_field.frag", vec![source], format, SIZE)])
}
