/* An event is known only by its name, which perf spells as "cycles:u", "cpu_core/cycles/ppp" or
 * "cpu/event=0xc4,umask=0x20/".  A name that says nothing is trusted to follow execution. */
#include "profile/events.h"

#include <inttypes.h>
#include <string.h>

#include "base/buffer.h"
#include "base/count.h"
#include "base/memory.h"
#include "base/names.h"

/* From the worst to the best for telling how often code ran. */
enum kind {
    KIND_INCIDENTS, /* misses, faults, tracepoints */
    KIND_UNKNOWN,
    KIND_CLOCK,
    KIND_CYCLES,
    KIND_BRANCHES,
    KIND_INSTRUCTIONS,
};

enum {
    /* A guess: an event with fewer samples gives way to a worse one that has enough. */
    ENOUGH_SAMPLES = 100,
    LISTED_EVENTS = 8,
    LONGEST_NAME = 127, /* that is compared */
};

struct core_name {
    char text[LONGEST_NAME + 1];
};

/* Without the PMU, so that the two kinds of core of a hybrid processor count as one, and without
 * settings and modifiers. */
static struct core_name core_of(const char *event)
{
    const char *start = event ? event : "";
    size_t length = strcspn(start, "/");
    if (start[length]) {
        const char *terms = start + length + 1;
        size_t first_term = strcspn(terms, ",=/");
        bool is_after_pmu = first_term && terms[first_term] != '=' && !memchr(start, '-', length);
        if (is_after_pmu || strncmp(terms, "event=", strlen("event=")) == 0) {
            start = terms;
            length = is_after_pmu ? first_term : strcspn(terms, "/");
        }
    } else {
        const char *colon = strrchr(start, ':');
        if (colon && !colon[1 + strspn(colon + 1, "ukhIGHpPSDWebR")])
            length = (size_t)(colon - start);
    }
    struct core_name core = {{0}};
    memcpy(core.text, start, SP_MIN(length, (size_t)LONGEST_NAME));
    return core;
}

static bool is_same_event(const char *left, const char *right)
{
    return strcasecmp(core_of(left).text, core_of(right).text) == 0;
}

static enum kind kind_of(const char *event)
{
    /* The first mark that the name holds decides. */
    static const struct {
        const char *mark;
        enum kind kind;
    } marks[] = {
        {"miss", KIND_INCIDENTS},        {"misp", KIND_INCIDENTS},
        {"fault", KIND_INCIDENTS},       {"stall", KIND_INCIDENTS},
        {"cache", KIND_INCIDENTS},       {"tlb", KIND_INCIDENTS},
        {"load", KIND_INCIDENTS},        {"store", KIND_INCIDENTS},
        {"switch", KIND_INCIDENTS},      {"migration", KIND_INCIDENTS},
        {"mem_", KIND_INCIDENTS},        {"dummy", KIND_INCIDENTS},
        {"branch", KIND_BRANCHES},       {"br_inst", KIND_BRANCHES},
        {"_brn", KIND_BRANCHES},         {"instructions", KIND_INSTRUCTIONS},
        {"inst_ret", KIND_INSTRUCTIONS}, {"ret_instr", KIND_INSTRUCTIONS},
        {"cycles", KIND_CYCLES},         {"clk_unhalted", KIND_CYCLES},
        {"-clock", KIND_CLOCK},
    };
    struct core_name core = core_of(event);
    for (size_t number = 0; number < SP_COUNT_OF(marks); number++)
        if (strcasestr(core.text, marks[number].mark))
            return marks[number].kind;
    bool is_tracepoint = strchr(core.text, ':') && !strchr(core.text, '=');
    return is_tracepoint || strcmp(core.text, "cs") == 0 ? KIND_INCIDENTS : KIND_UNKNOWN;
}

bool sp_event_counts_branches(const char *event)
{
    return kind_of(event) == KIND_BRANCHES;
}

/* A branch stack shows what ran, whatever event took it. */
static bool follows_execution(const struct sp_recording *recording)
{
    return recording->source == SP_COUNTS_TRACED || kind_of(recording->event) != KIND_INCIDENTS;
}

static bool is_better(const struct sp_recording *left, const struct sp_recording *right)
{
    int order = SP_COMPARE(follows_execution(left), follows_execution(right));
    if (!order)
        order = SP_COMPARE(left->source == SP_COUNTS_TRACED, right->source == SP_COUNTS_TRACED);
    if (!order)
        order =
            SP_COMPARE(left->sample_count >= ENOUGH_SAMPLES, right->sample_count >= ENOUGH_SAMPLES);
    if (!order)
        order = SP_COMPARE(kind_of(left->event), kind_of(right->event));
    return order ? order > 0 : left->sample_count > right->sample_count;
}

/* Straight from perf, so that its counts are still in the unit of its event. */
static bool is_raw(const struct sp_recording *recording)
{
    return recording->event && sp_recording_levels(recording) == SP_LEVEL_ADDRESSES;
}

static struct sp_recording best_of(const struct sp_profile *profile, bool must_be_raw)
{
    const struct sp_recording *best = NULL;
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        if ((!must_be_raw || is_raw(recording)) && (!best || is_better(recording, best)))
            best = recording;
    }
    return best ? *best : (struct sp_recording){0};
}

/* Names the events of the recordings that are marked as WANTED. */
static const char *list_events(const struct sp_profile *profile, const bool *is_kept, bool wanted,
                               struct sp_buffer *list)
{
    struct sp_names seen = {0};
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const char *event = profile->recordings.items[number].event;
        if (is_kept[number] == wanted)
            sp_names_intern(&seen, event ? event : "one without a name");
    }
    for (size_t number = 0; number < SP_MIN(seen.list.count, (size_t)LISTED_EVENTS); number++)
        sp_buffer_format(list, "%s%s", number ? ", " : "", seen.list.items[number]);
    if (seen.list.count > LISTED_EVENTS)
        sp_buffer_format(list, " and %zu more", seen.list.count - LISTED_EVENTS);
    sp_names_destroy(&seen);
    return sp_buffer_text(list);
}

/* Takes over IS_KEPT. */
static void keep(struct sp_profile *profile, bool *is_kept, const char *name,
                 const struct sp_notes *notes)
{
    struct sp_buffer used = {0};
    struct sp_buffer unused = {0};
    if (*list_events(profile, is_kept, false, &unused))
        sp_notes_add(notes,
                     "%s: used the event %s, and left out %s, which cannot be added to it; "
                     "'staleprof convert --event' chooses another",
                     name, list_events(profile, is_kept, true, &used), sp_buffer_text(&unused));
    sp_profile_keep_recordings(profile, is_kept);
    sp_buffer_destroy(&used);
    sp_buffer_destroy(&unused);
    free(is_kept);
}

bool sp_events_keep_best(struct sp_profile *profile, const char *name, const struct sp_notes *notes,
                         struct sp_error *error)
{
    struct sp_recording best = best_of(profile, false);
    if (!follows_execution(&best))
        return SP_FAIL(error,
                       "%s: the event %s does not tell how often code ran; record cycles, "
                       "instructions or cpu-clock, or insist with 'staleprof convert --event=%s'",
                       name, best.event, core_of(best.event).text);
    bool *is_kept = SP_ALLOCATE(bool, profile->recordings.count);
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        is_kept[number] =
            recording->source == best.source && is_same_event(recording->event, best.event);
    }
    keep(profile, is_kept, name, notes);
    return true;
}

static bool has_same_unit(const struct sp_recording *left, const struct sp_recording *right)
{
    if (left->source == SP_COUNTS_TRACED || right->source == SP_COUNTS_TRACED)
        return left->source == right->source;
    enum kind kind = kind_of(left->event);
    enum kind other = kind_of(right->event);
    if (kind == KIND_CLOCK || kind == KIND_CYCLES)
        return other == KIND_CLOCK || other == KIND_CYCLES;
    return kind > KIND_UNKNOWN ? kind == other : is_same_event(left->event, right->event);
}

void sp_events_keep_alike(struct sp_profile *profile, const char *name,
                          const struct sp_notes *notes)
{
    struct sp_recording best = best_of(profile, false);
    struct sp_recording best_raw = best_of(profile, true);
    bool *is_kept = SP_ALLOCATE(bool, profile->recordings.count);
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const struct sp_recording *recording = &profile->recordings.items[number];
        if (!follows_execution(recording))
            is_kept[number] = has_same_unit(recording, &best);
        else
            is_kept[number] = !is_raw(recording) || has_same_unit(recording, &best_raw);
    }
    keep(profile, is_kept, name, notes);
}

static bool has_event(const struct sp_profile *profile, const char *event)
{
    for (size_t number = 0; number < profile->recordings.count; number++)
        if (sp_compare_optional(profile->recordings.items[number].event, event) == 0)
            return true;
    return false;
}

bool sp_events_keep_named(struct sp_profile *profile, const char *name, const char *event,
                          const struct sp_notes *notes, struct sp_error *error)
{
    bool is_exact = has_event(profile, event);
    bool names_any = false;
    bool is_found = false;
    bool *is_kept = SP_ALLOCATE(bool, profile->recordings.count);
    for (size_t number = 0; number < profile->recordings.count; number++) {
        const char *other = profile->recordings.items[number].event;
        is_kept[number] =
            other && (is_exact ? strcmp(other, event) == 0 : is_same_event(other, event));
        names_any |= other != NULL;
        is_found |= is_kept[number];
    }
    struct sp_buffer list = {0};
    if (is_found)
        sp_profile_keep_recordings(profile, is_kept);
    else if (names_any)
        sp_error_set(error, "%s: has no samples of the event '%s'; choose among %s", name, event,
                     list_events(profile, is_kept, false, &list));
    else
        sp_notes_add(notes, "%s: names no events, so --event does not apply to it", name);
    sp_buffer_destroy(&list);
    free(is_kept);
    return is_found || !names_any;
}
