// One workgroup fills an edit-distance table along its anti-diagonals, with a barrier for each.
//! dispatch 1 1 1
//! buffer u8 512 random 0 4
//! buffer u8 3000 random 0 4
//! buffer i32 512 out
const int ROWS = 512;
layout(local_size_x = ROWS) in;
layout(binding = 0) readonly buffer Pattern { uint8_t pattern[]; };
layout(binding = 1) readonly buffer Text { uint8_t text[]; };
layout(binding = 2) writeonly buffer Distances { int distances[]; };
shared int diagonals[3][ROWS];

void main() {
    int row = int(gl_LocalInvocationID.x), columns = text.length();
    uint letter = uint(pattern[row]);
    for (int d = 0; d < ROWS + columns - 1; d++) {
        int column = d - row;
        if (column >= 0 && column < columns) {
            int left = column == 0 ? row + 1 : diagonals[(d + 2) % 3][row];
            int up = row == 0 ? column + 1 : diagonals[(d + 2) % 3][row - 1];
            int corner = row == 0 ? column : column == 0 ? row : diagonals[(d + 1) % 3][row - 1];
            int cost = min(min(left, up) + 1, corner + int(letter != uint(text[column])));
            diagonals[d % 3][row] = cost;
            if (column == columns - 1) distances[row] = cost;
        }
        barrier();
    }
}
