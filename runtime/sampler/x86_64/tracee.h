/* The registers of a traced thread.  Only processor.h includes this. */
#ifndef SP_SAMPLER_X86_64_TRACEE_H
#define SP_SAMPLER_X86_64_TRACEE_H

struct sp_tracee_registers {
    ucontext_t context;
    uint64_t thread_pointer;
    _Alignas(16) uint8_t xsave[16384];
};

#endif
