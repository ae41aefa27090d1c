/* Look-ups in the sorted pieces of moved code, each by binary search. */
#include "rewrite/address_map.h"

#include "base/memory.h"
#include "base/search.h"

void sp_spans_join(struct sp_spans *spans, size_t first)
{
    if (first == spans->count)
        return;
    sp_array_sort(spans->items + first, spans->count - first, sizeof(struct sp_span),
                  sp_addresses_compare);
    size_t kept = first;
    for (size_t number = first; number < spans->count; number++) {
        struct sp_span span = spans->items[number];
        if (span.start >= span.end)
            continue;
        if (kept > first && span.start <= spans->items[kept - 1].end)
            spans->items[kept - 1].end = SP_MAX(spans->items[kept - 1].end, span.end);
        else
            spans->items[kept++] = span;
    }
    spans->count = kept;
}

size_t sp_spans_from(const struct sp_spans *spans, uint64_t address)
{
    size_t number = SP_ARRAY_SEARCH(spans, address);
    return number && spans->items[number - 1].end > address ? number - 1 : number;
}

bool sp_spans_hold(const struct sp_spans *spans, uint64_t address)
{
    size_t number = sp_spans_from(spans, address);
    return number < spans->count && spans->items[number].start <= address;
}

void sp_address_map_finish(struct sp_address_map *address_map)
{
    SP_ARRAY_SORT(&address_map->pieces, sp_addresses_compare);
    sp_spans_join(&address_map->vacated, 0);

    struct placed {
        uint64_t new_address;
        uint32_t piece;
    };
    size_t count = address_map->pieces.count;
    struct placed *placed = SP_ALLOCATE(struct placed, count);
    for (uint32_t number = 0; number < count; number++)
        placed[number] = (struct placed){address_map->pieces.items[number].new_address, number};
    sp_array_sort(placed, count, sizeof(*placed), sp_addresses_compare);
    address_map->new_order = SP_ALLOCATE(uint32_t, count);
    for (size_t number = 0; number < count; number++)
        address_map->new_order[number] = placed[number].piece;
    free(placed);
}

void sp_address_map_destroy(struct sp_address_map *address_map)
{
    SP_ARRAY_DESTROY(&address_map->pieces);
    SP_ARRAY_DESTROY(&address_map->vacated);
    free(address_map->new_order);
    address_map->new_order = NULL;
}

size_t sp_address_map_piece_from(const struct sp_address_map *address_map, uint64_t old)
{
    size_t number = SP_ARRAY_SEARCH(&address_map->pieces, old);
    if (!number)
        return 0;
    const struct sp_piece *before = &address_map->pieces.items[number - 1];
    return old - before->old_address < before->old_size ? number - 1 : number;
}

bool sp_address_map_affects(const struct sp_address_map *address_map, struct sp_span old)
{
    size_t number = sp_spans_from(&address_map->vacated, old.start);
    return old.start < old.end && number < address_map->vacated.count &&
           address_map->vacated.items[number].start < old.end;
}

static uint64_t translate_border(const struct sp_piece *piece, uint64_t old)
{
    if (old <= piece->old_address)
        return piece->new_address;
    uint64_t offset = old - piece->old_address;
    if (offset >= piece->old_size)
        return piece->new_address + piece->new_size;
    return piece->new_address + SP_MIN(offset, piece->copied);
}

struct sp_span sp_piece_translate(const struct sp_piece *piece, struct sp_span old)
{
    return (struct sp_span){translate_border(piece, old.start), translate_border(piece, old.end)};
}

bool sp_translate_address(const struct sp_address_map *address_map, uint64_t old, uint64_t *moved)
{
    *moved = old;
    if (!sp_address_map_affects(address_map, (struct sp_span){old, old + 1}))
        return true;
    size_t number = sp_address_map_piece_from(address_map, old);
    if (number == address_map->pieces.count || address_map->pieces.items[number].old_address > old)
        return false;
    const struct sp_piece *piece = &address_map->pieces.items[number];
    *moved = translate_border(piece, old);
    return *moved < piece->new_address + piece->new_size;
}

void sp_translate_span(const struct sp_address_map *address_map, struct sp_span old,
                       struct sp_spans *spans)
{
    size_t first = spans->count;
    for (size_t number = sp_address_map_piece_from(address_map, old.start);
         number < address_map->pieces.count &&
         address_map->pieces.items[number].old_address < old.end;
         number++)
        SP_ARRAY_PUSH(spans, sp_piece_translate(&address_map->pieces.items[number], old));

    const struct sp_spans *vacated = &address_map->vacated;
    uint64_t start = old.start;
    for (size_t number = sp_spans_from(vacated, start);
         number < vacated->count && vacated->items[number].start < old.end; number++) {
        SP_ARRAY_PUSH(spans, (struct sp_span){start, vacated->items[number].start});
        start = vacated->items[number].end;
    }
    SP_ARRAY_PUSH(spans, (struct sp_span){start, old.end});
    sp_spans_join(spans, first);
}
