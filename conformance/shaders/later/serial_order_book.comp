// One invocation matches a stream of limit orders against a book of price levels and records what each order fills.
//! dispatch 1 1 1
//! push 48000
//! buffer u32 48000 random 0 16777216
//! buffer u32 96000 out
layout(local_size_x = 1) in;
layout(push_constant) uniform Sizes { uint count; };
layout(binding = 0) readonly buffer Orders { uint orders[]; };
layout(binding = 1) writeonly buffer Fills { uvec2 fills[]; };

const int LEVELS = 16;

void main() {
    uint bids[LEVELS], asks[LEVELS];
    for (int level = 0; level < LEVELS; level++) bids[level] = asks[level] = 0;
    int bestBid = -1, bestAsk = LEVELS;
    for (uint i = 0; i < count; i++) {
        uint order = orders[i], quantity = 1 + bitfieldExtract(order, 8, 7), left = quantity, cost = 0;
        int limit = int(bitfieldExtract(order, 16, 4));
        if ((order & 0x800000) != 0) {
            while (left > 0 && bestAsk <= limit) {
                uint traded = min(left, asks[bestAsk]);
                left -= traded;
                cost += traded * (100 + bestAsk);
                if ((asks[bestAsk] -= traded) == 0) bestAsk++;
            }
            bids[limit] += left;
            if (left > 0) bestBid = max(bestBid, limit);
        } else {
            while (left > 0 && bestBid >= limit) {
                uint traded = min(left, bids[bestBid]);
                left -= traded;
                cost += traded * (100 + bestBid);
                if ((bids[bestBid] -= traded) == 0) bestBid--;
            }
            asks[limit] += left;
            if (left > 0) bestAsk = min(bestAsk, limit);
        }
        fills[i] = uvec2(quantity - left, cost);
    }
}
