// Greedy non-maximum suppression by one invocation, as detection heads often end.
//! dispatch 1 1 1
//! buffer f32 1600 random 0 1
//! buffer u32 401 out
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer Boxes { vec4 boxes[]; };
layout(binding = 1) buffer Kept { uint count; uint kept[]; };

vec4 corners(uint i) {
    vec4 box = boxes[i];
    vec2 reach = 0.02 + 0.06 * box.zw;
    return vec4(box.xy - reach, box.xy + reach);
}

float area(vec4 box) { return max(box.z - box.x, 0.0) * max(box.w - box.y, 0.0); }

void main() {
    uint n = 0;
    for (uint i = 0; i < boxes.length(); i++) {
        vec4 candidate = corners(i);
        bool keep = true;
        for (uint j = 0; j < n && keep; j++) {
            vec4 other = corners(kept[j]);
            float overlap = area(vec4(max(candidate.xy, other.xy), min(candidate.zw, other.zw)));
            keep = overlap / (area(candidate) + area(other) - overlap) < 0.35;
        }
        if (keep) kept[n++] = i;
    }
    count = n;
}
