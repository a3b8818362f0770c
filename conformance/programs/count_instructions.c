/* A plugin for qemu that prints, at each write() of the guest, the instructions that it has executed since the last.
 * Debian does not ship qemu's header, so this declares what it uses of version 1 of the interface. */

#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>

#define AARCH64_WRITE 64

typedef uint64_t plugin_id;
struct block;

size_t qemu_plugin_tb_n_insns(const struct block *);
void qemu_plugin_register_vcpu_tb_trans_cb(plugin_id, void (*)(plugin_id, struct block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *, void (*)(unsigned, void *), int flags, void *data);
void qemu_plugin_register_vcpu_syscall_ret_cb(plugin_id, void (*)(plugin_id, unsigned, int64_t, int64_t));

int qemu_plugin_version = 1;

/* Only one thread of the guest computes at a time. */
static uint64_t executed;

static void block_runs(unsigned thread, void *instructions) {
    executed += (uintptr_t)instructions;
}

static void block_is_translated(plugin_id id, struct block *block) {
    qemu_plugin_register_vcpu_tb_exec_cb(block, block_runs, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void system_call_returns(plugin_id id, unsigned thread, int64_t number, int64_t result) {
    if (number == AARCH64_WRITE) {
        fprintf(stderr, "instructions %" PRIu64 "\n", executed);
        executed = 0;
    }
}

int qemu_plugin_install(plugin_id id, const void *info, int count, char **arguments) {
    qemu_plugin_register_vcpu_tb_trans_cb(id, block_is_translated);
    qemu_plugin_register_vcpu_syscall_ret_cb(id, system_call_returns);
    return 0;
}
