/* The stretch of time from which samples are wanted. */
#ifndef SP_COLLECT_TIME_WINDOW_H
#define SP_COLLECT_TIME_WINDOW_H

#include <stdbool.h>
#include <stdint.h>

/* Seconds since 1970; zero for no bound. */
struct sp_time_window {
    uint64_t since;
    uint64_t until; /* is itself outside */
};

static inline bool sp_time_window_is_bounded(struct sp_time_window window)
{
    return window.since || window.until;
}

static inline bool sp_time_window_holds(struct sp_time_window window, uint64_t time)
{
    return time >= window.since && (!window.until || time < window.until);
}

#endif
