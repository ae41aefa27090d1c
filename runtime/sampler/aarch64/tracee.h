/* The registers of a traced thread.  Only processor.h includes this. */
#ifndef SP_SAMPLER_AARCH64_TRACEE_H
#define SP_SAMPLER_AARCH64_TRACEE_H

struct sp_tracee_registers {
    union {
        ucontext_t context;
        /* The context's records run on past its end, if the vectors are wide. */
        uint8_t room[16384];
    };
    uint64_t thread_pointer;
};

#endif
