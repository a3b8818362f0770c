// Filters a table of records and takes a count, sum and maximum for each key, in shared memory and then globally.
//! dispatch 96 1 1
//! push 393216 1000 8000
//! buffer u32 2359296 random 0 10000
//! buffer u32 600 out
layout(local_size_x = 256) in;
layout(push_constant) uniform Query { uint rows, firstDay, lastDay; };

struct Sale { uint customer, store, day, quantity, price, discount; };
struct Totals { uint count, revenue, largest; };

layout(binding = 0) readonly buffer Sales { Sale sales[]; };
layout(binding = 1) buffer Results { Totals results[]; };

const uint REGIONS = 200;
shared Totals partial[REGIONS];

void main() {
    uint t = gl_LocalInvocationID.x;
    if (t < REGIONS) partial[t] = Totals(0, 0, 0);
    barrier();
    for (uint row = gl_GlobalInvocationID.x; row < rows; row += gl_NumWorkGroups.x * gl_WorkGroupSize.x) {
        Sale sale = sales[row];
        if (sale.day < firstDay || sale.day > lastDay) continue;
        uint region = sale.store % REGIONS, revenue = sale.quantity * sale.price / 1000;
        if (sale.discount > 9000) revenue -= revenue * (sale.discount - 9000) / 2000;
        atomicAdd(partial[region].count, 1);
        atomicAdd(partial[region].revenue, revenue);
        atomicMax(partial[region].largest, revenue);
    }
    barrier();
    if (t < REGIONS && partial[t].count != 0) {
        atomicAdd(results[t].count, partial[t].count);
        atomicAdd(results[t].revenue, partial[t].revenue);
        atomicMax(results[t].largest, partial[t].largest);
    }
}
