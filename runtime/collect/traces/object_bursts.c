/* Sorts the bursts by the objects that they pass through, so that a recording of many programs
 * reads each burst for a few of them only. */
#include "collect/traces/traces.h"

#include "base/memory.h"
#include "profile/profile.h"

static void note_passage(struct sp_object_bursts *object, uint32_t burst)
{
    if (!object->numbers.count || object->numbers.items[object->numbers.count - 1] != burst)
        SP_ARRAY_PUSH(&object->numbers, burst);
}

struct sp_object_bursts *sp_bursts_lend(const struct sp_bursts *bursts, const uint32_t *places,
                                        struct sp_recording *recording)
{
    /* The list ends with an item of zeros. */
    struct sp_object_bursts *lent =
        SP_ALLOCATE(struct sp_object_bursts, recording->objects.count + 1);
    for (uint32_t place = 0; place < recording->objects.count; place++) {
        lent[place] = (struct sp_object_bursts){.all = bursts, .places = places, .place = place};
        recording->objects.items[place].bursts = &lent[place];
    }
    for (uint32_t number = 0; number < bursts->list.count; number++) {
        const struct sp_traced_burst *burst = &bursts->list.items[number];
        for (size_t step = burst->first; step < burst->first + burst->count; step++) {
            uint32_t place = places[bursts->steps.items[bursts->path.items[step]].object];
            if (place != SP_NONE)
                note_passage(&lent[place], number);
        }
    }
    return lent;
}

void sp_bursts_take_back(struct sp_object_bursts *lent, struct sp_recording *recording)
{
    for (size_t place = 0; place < recording->objects.count; place++)
        recording->objects.items[place].bursts = NULL;
    for (struct sp_object_bursts *object = lent; object->all; object++)
        SP_ARRAY_DESTROY(&object->numbers);
    free(lent);
}
