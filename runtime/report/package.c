/* Shares out a profile among the binaries of a package.
 *
 * The reports on each binary alone tell who has a claim to which object and which old function.
 * The best claim wins, and the reports are then made again.  So a program that never ran is not
 * judged by the samples of another that has the same library, and code that moves from one binary
 * to another takes its samples along. */
#include "report/package.h"

#include "base/count.h"
#include "base/memory.h"

static void enter_ranks(struct sp_report_neighbours *neighbours, const struct sp_report *report)
{
    for (uint32_t object = 0; object < report->digest.object_count; object++) {
        if (report->ranks[object] <= 0)
            continue;
        uint32_t next = (uint32_t)neighbours->ranks.count;
        uint32_t place =
            sp_index_intern(&neighbours->rank_of_object,
                            sp_report_package_key(report->digest.profile_hash, object), next);
        if (place == next)
            SP_ARRAY_PUSH(&neighbours->ranks, 0.0);
        double *best = &neighbours->ranks.items[place];
        *best = SP_MAX(*best, report->ranks[object]);
    }
}

/* A binary that uses a function beats one that only has its file. */
static bool is_stronger(const struct sp_report_share *share, const struct sp_report_share *rival)
{
    return share->is_used != rival->is_used ? share->is_used : share->rank > rival->rank;
}

static void enter_shares(struct sp_report_neighbours *neighbours,
                         const struct sp_package_member *member)
{
    const struct sp_report *report = member->alone;
    for (size_t number = 0; number < report->shares.count; number++) {
        struct sp_report_share share = report->shares.items[number];
        share.binary = &member->binary;
        share.profile_hash = report->digest.profile_hash;
        share.rank = report->ranks[share.object];
        uint32_t next = (uint32_t)neighbours->shares.count;
        uint32_t place = sp_index_intern(
            &neighbours->share_of_key, sp_report_package_key(share.profile_hash, share.key), next);
        if (place == next)
            SP_ARRAY_PUSH(&neighbours->shares, share);
        else if (is_stronger(&share, &neighbours->shares.items[place]))
            neighbours->shares.items[place] = share;
    }
}

/* Returns whether the profile knows any of the binaries. */
static bool enter_claims(struct sp_report_neighbours *neighbours,
                         const struct sp_package_member *members, size_t count)
{
    bool is_known = false;
    for (size_t number = 0; number < count; number++) {
        const struct sp_report *report = members[number].alone;
        if (report && report->verdict != SP_VERDICT_WRONG_PROGRAM) {
            enter_ranks(neighbours, report);
            enter_shares(neighbours, &members[number]);
            is_known = true;
        }
    }
    return is_known;
}

/* The samples recorded under the name of BINARY that no other answers for. */
static double orphaned_samples(const struct sp_report_binary *binary,
                               const struct sp_digest *digest,
                               const struct sp_report_neighbours *neighbours)
{
    double samples = 0;
    for (uint32_t object = 0; object < digest->object_count; object++) {
        uint64_t key = sp_report_package_key(digest->profile_hash, object);
        if (sp_report_name_likeness(binary->path, digest->objects[object].name) &&
            sp_index_find(&neighbours->rank_of_object, key) == SP_NONE)
            samples += sp_digest_samples(digest, object, digest->objects[object].work);
    }
    return samples;
}

static struct sp_report *report_without_profile(const struct sp_package_member *member,
                                                const struct sp_digest *digest,
                                                const struct sp_report_neighbours *neighbours)
{
    struct sp_report *report = SP_ALLOCATE(struct sp_report, 1);
    report->unit_count = member->map ? member->map->units.count : 0;
    if (!member->map && member->binary.is_stripped) {
        report->verdict = SP_VERDICT_STRIPPED;
        return report;
    }
    report->outside_samples = orphaned_samples(&member->binary, digest, neighbours);
    report->unreached_samples = report->outside_samples;
    report->verdict = report->outside_samples > 0 ? SP_VERDICT_PARTLY_BUILT : SP_VERDICT_NO_PROFILE;
    return report;
}

struct sum {
    struct sp_report *report;
    struct sp_index first_recordings; /* by the hash of a profile */
    struct sp_index inline_rows;
};

static void add_recordings(struct sum *sum, const struct sp_report *part)
{
    struct sp_report *total = sum->report;
    size_t first = sp_index_intern(&sum->first_recordings, part->digest.profile_hash,
                                   (uint32_t)total->recordings.count);
    for (size_t number = 0; number < part->recordings.count; number++) {
        const struct sp_report_recording *recording = &part->recordings.items[number];
        if (first + number == total->recordings.count)
            SP_ARRAY_ADD(&total->recordings)->stored = recording->stored;
        struct sp_report_recording *joint = &total->recordings.items[first + number];
        joint->is_related |= recording->is_related;
        joint->samples += recording->samples;
        joint->kept_samples += recording->kept_samples;
    }
    for (size_t number = 0; number < part->objects.count; number++)
        SP_ARRAY_PUSH(&total->objects, part->objects.items[number]);
}

static bool is_better_row(const struct sp_report_function *row,
                          const struct sp_report_function *rival)
{
    return !row->outcome != !rival->outcome ? row->outcome != NULL : row->samples > rival->samples;
}

/* An inline function is listed under the binary in which it was hottest.  So is one that is gone,
 * which may have been inline. */
static void add_function(struct sum *sum, const struct sp_report_function *function)
{
    uint32_t next = (uint32_t)sum->report->functions.count;
    uint32_t row = next;
    if (function->is_inline || (!function->outcome && !function->is_outside))
        row = sp_index_intern(&sum->inline_rows,
                              sp_report_inline_key(function->name, function->file), next);
    if (row == next) {
        SP_ARRAY_PUSH(&sum->report->functions, *function);
        return;
    }
    struct sp_report_function *joint = &sum->report->functions.items[row];
    struct sp_report_function other = *function;
    if (is_better_row(function, joint)) {
        other = *joint;
        *joint = *function;
    }
    joint->entry_count = sp_count_add(joint->entry_count, other.entry_count);
    joint->samples += other.samples;
    joint->kept_samples += other.kept_samples;
}

static void add_report(struct sum *sum, const struct sp_report *part)
{
    struct sp_report *total = sum->report;
    total->samples += part->samples;
    total->outside_samples += part->outside_samples;
    total->unreached_samples += part->unreached_samples;
    total->assembly_samples += part->assembly_samples;
    total->unoptimised_samples += part->unoptimised_samples;
    total->unlinked_samples += part->unlinked_samples;
    total->imported_samples += part->imported_samples;
    for (unsigned kind = 0; kind < SP_MATCH_KIND_COUNT; kind++)
        total->samples_by_match_kind[kind] += part->samples_by_match_kind[kind];
    for (unsigned method = 0; method < SP_FUNCTION_METHOD_COUNT; method++)
        total->samples_by_method[method] += part->samples_by_method[method];
    total->samples_by_method[SP_FUNCTION_UNMATCHED] -= part->gone_samples;
    total->trace_count = sp_count_add(total->trace_count, part->trace_count);
    total->unit_count += part->unit_count;
    total->fitted_unit_count += part->fitted_unit_count;
    total->other_profile_unit_count += part->other_profile_unit_count;
    if (part->fitted_unit_count)
        add_recordings(sum, part);
    for (size_t row = 0; row < part->functions.count; row++)
        add_function(sum, &part->functions.items[row]);
}

/* That of the profile which the largest binary was built with. */
static struct sp_digest main_digest(const struct sp_package_member *members, size_t count)
{
    const struct sp_report *largest = NULL;
    for (size_t number = 0; number < count; number++) {
        const struct sp_report *report = members[number].alone;
        if (report && (!largest || report->fitted_unit_count > largest->fitted_unit_count))
            largest = report;
    }
    return largest ? largest->digest : (struct sp_digest){0};
}

/* The code that was recorded may all be in binaries that were built without the profile. */
static bool knows_any_by_name(const struct sp_package_member *members, size_t count,
                              const struct sp_digest *digest)
{
    const struct sp_report_neighbours nobody = {0};
    for (size_t number = 0; number < count; number++) {
        if (!members[number].alone && !members[number].binary.is_stripped &&
            orphaned_samples(&members[number].binary, digest, &nobody) > 0)
            return true;
    }
    return false;
}

struct sp_report *sp_package_report(struct sp_package_member *members, size_t count)
{
    struct sp_report_neighbours neighbours = {0};
    struct sp_digest digest = main_digest(members, count);
    bool is_known =
        enter_claims(&neighbours, members, count) || knows_any_by_name(members, count, &digest);
    struct sum sum = {.report = SP_ALLOCATE(struct sp_report, 1)};
    for (size_t number = 0; number < count; number++) {
        struct sp_package_member *member = &members[number];
        struct sp_error never_set; /* since the same map was read before */
        member->report = member->alone ? sp_report_new(member->map, &member->binary,
                                                       is_known ? &neighbours : NULL, &never_set)
                                       : report_without_profile(member, &digest, &neighbours);
        add_report(&sum, member->report);
    }
    sp_report_settle(sum.report);
    sum.report->verdict = is_known ? sp_report_judge(sum.report) : SP_VERDICT_WRONG_PROGRAM;
    sp_index_destroy(&sum.first_recordings);
    sp_index_destroy(&sum.inline_rows);
    sp_index_destroy(&neighbours.rank_of_object);
    sp_index_destroy(&neighbours.share_of_key);
    SP_ARRAY_DESTROY(&neighbours.ranks);
    SP_ARRAY_DESTROY(&neighbours.shares);
    return sum.report;
}
