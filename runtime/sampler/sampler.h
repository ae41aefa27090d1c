/* The library that runs inside the profiled program. */
#ifndef SP_SAMPLER_SAMPLER_H
#define SP_SAMPLER_SAMPLER_H

/* Starts sampling if the environment asks for it; only the first call does anything.  This is the
 * library's constructor, but that of another library may create threads before it has run. */
void sp_sampler_start(void);

#endif
