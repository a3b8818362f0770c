// A range query in an implicit tree: pointer chasing with a private stack, pruned by each node's key.
//! dispatch 256 1 1
//! buffer u32 65536 random 0 4294967296
//! buffer u32 16384 random 0 4294967296
//! buffer u32 32768 out
struct Node { uint key; uint payload; };
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Nodes { Node nodes[]; };
layout(binding = 1) readonly buffer Queries { uint queries[]; };
layout(binding = 2) writeonly buffer Results { uvec2 results[]; };

void main() {
    uint query = queries[gl_GlobalInvocationID.x], stack[24], visited = 0, best = 0xffffffffu;
    int top = 0;
    stack[top++] = 0;
    while (top > 0) {
        uint index = stack[--top];
        Node node = nodes[index];
        visited++;
        uint left = 2 * index + 1;
        if (left >= nodes.length() - 1) {
            best = min(best, node.payload ^ query);
            continue;
        }
        uint gap = max(query, node.key) - min(query, node.key);
        bool goLeft = query < node.key;
        if (gap < 0x20000000u) stack[top++] = goLeft ? left + 1 : left;
        stack[top++] = goLeft ? left : left + 1;
    }
    results[gl_GlobalInvocationID.x] = uvec2(visited, best);
}
