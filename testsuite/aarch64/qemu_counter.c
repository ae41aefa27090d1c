/* A plugin for qemu-user that counts what a program with one thread runs.
 *
 *     qemu-aarch64 -plugin qemu_counter.so,count=instructions -d plugin -D COUNT PROGRAM
 *
 * For instructions it adds each translated block's length as the block starts, which is exact if
 * there are no faults.  With count=branches it counts the taken ones, calls and returns included.
 * A conditional one is taken if the next translated block does not follow it.  Any other always
 * is, also an indirect jump that happens to lead to the next instruction.
 *
 * Debian ships no header for plugins.  These are the declarations of QEMU 7 and 8. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct qemu_plugin_tb;
struct qemu_plugin_insn;

enum {
    QEMU_PLUGIN_CB_NO_REGS = 0,
    QEMU_PLUGIN_INLINE_ADD_U64 = 0,
    INSTRUCTION_SIZE = 4,
};

void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id,
                                           void (*callback)(uint64_t, struct qemu_plugin_tb *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb *block,
                                          void (*callback)(unsigned, void *), int flags,
                                          void *data);
void qemu_plugin_register_vcpu_tb_exec_inline(struct qemu_plugin_tb *block, int operation,
                                              void *counter, uint64_t amount);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*callback)(uint64_t, void *), void *data);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb *block);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb *block);
struct qemu_plugin_insn *qemu_plugin_tb_get_insn(const struct qemu_plugin_tb *block, size_t number);
const void *qemu_plugin_insn_data(const struct qemu_plugin_insn *instruction);
void qemu_plugin_outs(const char *text);

int qemu_plugin_version = 1;
int qemu_plugin_install(uint64_t id, const void *information, int count, char **arguments);

struct span {
    uint64_t start;
    uint64_t end; /* zero if control cannot pass on there */
};

static uint64_t reached;
static uint64_t total;

static void run(unsigned processor, void *data)
{
    const struct span *span = data;
    total += span->start != reached;
    reached = span->end;
}

static int always_jumps(const struct qemu_plugin_insn *instruction)
{
    uint32_t word;
    memcpy(&word, qemu_plugin_insn_data(instruction), sizeof word);
    return (word & 0x7c000000) == 0x14000000 || (word & 0xfe000000) == 0xd6000000;
}

static void count_branches(uint64_t id, struct qemu_plugin_tb *block)
{
    struct span *span = malloc(sizeof *span);
    if (!span)
        abort();
    span->start = qemu_plugin_tb_vaddr(block);
    size_t count = qemu_plugin_tb_n_insns(block);
    span->end = always_jumps(qemu_plugin_tb_get_insn(block, count - 1))
                    ? 0
                    : span->start + INSTRUCTION_SIZE * count;
    qemu_plugin_register_vcpu_tb_exec_cb(block, run, QEMU_PLUGIN_CB_NO_REGS, span);
}

static void count_instructions(uint64_t id, struct qemu_plugin_tb *block)
{
    qemu_plugin_register_vcpu_tb_exec_inline(block, QEMU_PLUGIN_INLINE_ADD_U64, &total,
                                             qemu_plugin_tb_n_insns(block));
}

static void finish(uint64_t id, void *data)
{
    char line[32];
    snprintf(line, sizeof line, "%" PRIu64 "\n", total);
    qemu_plugin_outs(line);
}

int qemu_plugin_install(uint64_t id, const void *information, int count, char **arguments)
{
    if (count == 1 && strcmp(arguments[0], "count=instructions") == 0)
        qemu_plugin_register_vcpu_tb_trans_cb(id, count_instructions);
    else if (count == 1 && strcmp(arguments[0], "count=branches") == 0)
        qemu_plugin_register_vcpu_tb_trans_cb(id, count_branches);
    else
        return 1;
    qemu_plugin_register_atexit_cb(id, finish, NULL);
    return 0;
}
