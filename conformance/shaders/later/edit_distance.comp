// Levenshtein distances between pairs of words of varying length, with one row of the table in a private array.
//! dispatch 128 1 1
//! buffer u8 393216 random 97 105
//! buffer u32 16384 random 4 25
//! buffer u32 8192 out
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Letters { uint8_t letters[]; };
layout(binding = 1) readonly buffer Lengths { uvec2 lengths[]; };
layout(binding = 2) writeonly buffer Distances { uint distances[]; };

const uint LONGEST = 24;

void main() {
    uint pair = gl_GlobalInvocationID.x, first = 2 * pair * LONGEST, second = first + LONGEST;
    uvec2 size = lengths[pair];
    uint row[LONGEST + 1];
    for (uint j = 0; j <= size.y; j++) row[j] = j;
    for (uint i = 0; i < size.x; i++) {
        uint letter = uint(letters[first + i]), diagonal = row[0];
        row[0] = i + 1;
        for (uint j = 1; j <= size.y; j++) {
            uint above = row[j], substitution = diagonal + uint(letter != uint(letters[second + j - 1]));
            row[j] = min(substitution, min(above, row[j - 1]) + 1);
            diagonal = above;
        }
    }
    distances[pair] = row[size.y];
}
