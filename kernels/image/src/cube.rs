//! The faces of cube maps.

/// For each face, the axes of a direction that give its s, t and major coordinates, and their signs.
pub const FACES: [[(usize, f32); 3]; 6] = [
    [(2, -1.0), (1, -1.0), (0, 1.0)],
    [(2, 1.0), (1, -1.0), (0, -1.0)],
    [(0, 1.0), (2, 1.0), (1, 1.0)],
    [(0, 1.0), (2, -1.0), (1, -1.0)],
    [(0, 1.0), (1, -1.0), (2, 1.0)],
    [(0, -1.0), (1, -1.0), (2, -1.0)],
];

/// The face that a direction points at. Ties go to z, then to y.
pub fn face_of(direction: [f32; 3]) -> usize {
    let [x, y, z] = direction.map(f32::abs);
    let axis = if z >= x && z >= y { 2 } else { usize::from(y >= x) };
    2 * axis + usize::from(direction[axis] < 0.0)
}

fn in_face(face: usize, vector: [f32; 3]) -> [f32; 3] {
    FACES[face].map(|(axis, sign)| sign * vector[axis])
}

/// Where a direction meets a face, from 0 to 1.
pub fn project(face: usize, direction: [f32; 3]) -> [f32; 2] {
    let [s, t, major] = in_face(face, direction);
    [s, t].map(|coordinate| 0.5 * coordinate / major + 0.5)
}

/// How `project` changes when the direction changes by `gradient`.
pub fn project_gradient(face: usize, direction: [f32; 3], gradient: [f32; 3]) -> [f32; 2] {
    let (at, change) = (in_face(face, direction), in_face(face, gradient));
    [0, 1].map(|axis| 0.5 * (at[2] * change[axis] - at[axis] * change[2]) / (at[2] * at[2]))
}

/// The texel of the neighbouring face that stands for one just beyond an edge. At a corner it is one of the three
/// that meet there, which Vulkan allows.
pub fn across_edge(side: u32, [x, y, layer]: [i32; 3]) -> [i32; 3] {
    let (face, last) = (layer.rem_euclid(6), side as i32 - 1);
    let y = if (0..=last).contains(&x) { y } else { y.clamp(0, last) };
    // Folding the overhang down the side of the cube keeps the other coordinate in the middle of its texel.
    let [s, t] =
        [x, y].map(|index| ((2 * index.clamp(-1, last + 1) + 1) as f32 / side as f32 - 1.0).clamp(-1.0, 1.0));
    let mut direction = [0.0; 3];
    for ((axis, sign), value) in FACES[face as usize].into_iter().zip([s, t, 1.0 - 1.0 / side as f32]) {
        direction[axis] = sign * value;
    }
    let neighbour = face_of(direction);
    let [x, y] =
        project(neighbour, direction).map(|coordinate| ((coordinate * side as f32) as i32).clamp(0, last));
    [x, y, layer - face + neighbour as i32]
}
