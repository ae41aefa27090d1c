/* Branches, and the system call.  The immediate is the target.  Landing pads are not checked: a
 * program that misses one dies, and its burst does not matter. */
#include "sampler/aarch64/decode.h"

SP_INLINE void branch_if(struct sp_machine *machine,
                         const struct sp_emulated_instruction *instruction, bool is_taken)
{
    machine->next = is_taken ? instruction->immediate : machine->next;
    machine->has_branched = is_taken;
}

/* The destination gets the return address, and is SP_DISCARD for a jump. */
SP_EXECUTE(branch)
{
    machine->registers[instruction->destination] = machine->next;
    sp_machine_branch(machine, instruction->immediate);
}

SP_EXECUTE(branch_to_register)
{
    uint64_t target = sp_machine_base(machine, instruction);
    machine->registers[instruction->destination] = machine->next;
    sp_machine_branch(machine, target);
}

SP_EXECUTE(branch_on_condition)
{
    branch_if(machine, instruction, sp_machine_holds(machine, instruction));
}

/* In these two, the option says whether the branch is taken for a value other than zero. */
SP_EXECUTE(branch_on_value)
{
    uint64_t value = machine->registers[instruction->first] & sp_size_mask(instruction->size);
    branch_if(machine, instruction, (value != 0) == instruction->option);
}

SP_EXECUTE(branch_on_bit)
{
    uint64_t value = machine->registers[instruction->first] >> instruction->amount & 1;
    branch_if(machine, instruction, value == instruction->option);
}

SP_EXECUTE(call_system)
{
    sp_machine_stop(machine, SP_STOP_SYSTEM_CALL);
}

static void aim(struct sp_emulated_instruction *instruction, uint64_t address, uint64_t words)
{
    instruction->immediate = address + 4 * words;
    instruction->ends_block = true;
}

SP_DECODE(decode_branch)
{
    aim(instruction, address, sp_signed_bits(word, 0, 26));
    instruction->destination = sp_bit(word, 31) ? SP_LINK : SP_DISCARD;
    return branch;
}

SP_DECODE(decode_branch_to_register)
{
    instruction->ends_block = true;
    instruction->first = sp_source(instruction->first);
    instruction->destination = sp_bit(word, 21) ? SP_LINK : SP_DISCARD;
    return branch_to_register;
}

SP_DECODE(decode_conditional_branch)
{
    aim(instruction, address, sp_signed_bits(word, 5, 19));
    sp_set_condition(instruction, sp_bits(word, 0, 4));
    return branch_on_condition;
}

SP_DECODE(decode_compare_and_branch)
{
    aim(instruction, address, sp_signed_bits(word, 5, 19));
    instruction->first = sp_source(instruction->destination);
    instruction->option = sp_bit(word, 24);
    return branch_on_value;
}

SP_DECODE(decode_test_and_branch)
{
    aim(instruction, address, sp_signed_bits(word, 5, 14));
    instruction->first = sp_source(instruction->destination);
    instruction->option = sp_bit(word, 24);
    instruction->amount = sp_bit(word, 31) << 5 | sp_bits(word, 19, 5);
    return branch_on_bit;
}

SP_DECODE(decode_system_call)
{
    instruction->ends_block = true;
    return call_system;
}

const struct sp_encoding sp_branch_encodings[] = {
    {0xff000000, 0x54000000, decode_conditional_branch}, /* and BC.cond */
    {0x7c000000, 0x14000000, decode_branch},
    {0x7e000000, 0x34000000, decode_compare_and_branch},
    {0x7e000000, 0x36000000, decode_test_and_branch},
    {0xfffffc1f, 0xd65f0000, decode_branch_to_register}, /* RET */
    {0xffdffc1f, 0xd61f0000, decode_branch_to_register}, /* BR and BLR */
    {0xffe0001f, 0xd4000001, decode_system_call},
    {0},
};
