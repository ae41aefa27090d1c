/* The rewriter's self-check, tried on a small program, and the translation of addresses. */

#include "base/hash.h"
#include "rewrite/rewriter.h"
#include "unit.h"

/* rewrite.mk gives the whole path. */
#ifndef SP_REWRITE_SUBJECT
#define SP_REWRITE_SUBJECT "subject"
#endif

struct fixture {
    struct sp_elf *elf;
    struct sp_program *program;
    struct sp_rewriter *rewriter;
};

static int rewrite_a_program(void **state)
{
    static struct fixture fixture;
    static const struct sp_rewrite_options options = {.splits = true, .is_random = true, .seed = 7};
    struct sp_error error;
    fixture.elf = sp_elf_open(SP_REWRITE_SUBJECT, &error);
    assert_non_null(fixture.elf);
    fixture.program = sp_program_open(fixture.elf, &error);
    assert_non_null(fixture.program);
    fixture.rewriter = sp_rewriter_new(fixture.program, NULL, &options, NULL, &error);
    assert_non_null(fixture.rewriter);
    *state = &fixture;
    return 0;
}

static int destroy_program(void **state)
{
    struct fixture *fixture = *state;
    sp_rewriter_free(fixture->rewriter);
    sp_program_close(fixture->program);
    sp_elf_close(fixture->elf);
    return 0;
}

/* Whether the check notices that the byte at ADDRESS has BITS flipped. */
static bool notices(struct sp_rewriter *rewriter, uint64_t address, uint8_t bits)
{
    struct sp_error error;
    uint8_t *byte = sp_new_file_at(&rewriter->output, address, 1);
    *byte ^= bits;
    bool is_noticed = !sp_rewriter_check(rewriter, &error);
    *byte ^= bits;
    return is_noticed;
}

static void sound_output_passes(void **state)
{
    struct sp_rewriter *rewriter = ((struct fixture *)*state)->rewriter;
    struct sp_error error;
    assert_true(sp_rewriter_check(rewriter, &error));
    assert_true(rewriter->report.split_count > 5);
}

static void any_wrong_byte_of_code_is_noticed(void **state)
{
    struct sp_rewriter *rewriter = ((struct fixture *)*state)->rewriter;
    uint64_t seed = 1;
    for (unsigned trials = 0; trials < 150;) {
        const struct sp_fragment *fragment =
            rewriter->fragments.items[sp_random_next(&seed) % rewriter->fragments.count];
        const struct sp_plan *plan = &rewriter->plans[fragment->function];
        uint32_t number = fragment->order[sp_random_next(&seed) % fragment->block_count];
        const struct sp_plan_block *block = &plan->blocks[number];
        uint32_t size = block->body_size + block->branch_size + block->jump_size;
        /* In so small a program every branch reaches its target, and no stub can run. */
        bool is_stub = number >= plan->block_count;
        if (!size || is_stub)
            continue;
        assert_true(notices(rewriter, block->new_address + sp_random_next(&seed) % size, 1));
        trials++;
    }
}

static void wrong_tables_and_pointers_are_noticed(void **state)
{
    struct sp_rewriter *rewriter = ((struct fixture *)*state)->rewriter;
    unsigned table_count = 0;
    for (size_t function = 0; function < rewriter->program->functions.count; function++) {
        const struct sp_plan *plan = &rewriter->plans[function];
        for (uint32_t number = 0; number < plan->table_count; number++, table_count++)
            assert_true(notices(rewriter, plan->tables[number].address, 1));
    }
    /* The subject has no probe map, which is what describes the tables on AArch64. */
    assert_true(table_count >= 3 || rewriter->program->image.arch->elf_machine == EM_AARCH64);
    const struct sp_pointers *pointers = &rewriter->program->pointers;
    assert_true(pointers->in_data.count >= 10);
    for (size_t number = 0; number < pointers->in_data.count; number++)
        assert_true(notices(rewriter, pointers->in_data.items[number].place, 1));
}

static void wrong_unwind_rules_are_noticed(void **state)
{
    enum {
        SET_FRAME_OFFSET = 0x0e
    };
    struct sp_rewriter *rewriter = ((struct fixture *)*state)->rewriter;
    const struct sp_buffer *file = sp_rewriter_file(rewriter);
    struct sp_image image;
    struct sp_unwind unwind = {0};
    struct sp_error error;
    assert_true(sp_image_read(&image, file->bytes, file->size, "output", &error));
    assert_true(sp_unwind_read_loaded(&unwind, &image, &error));
    uint64_t start = sp_image_section_named(&image, ".eh_frame")->header.sh_addr;
    unsigned noticed = 0;
    for (size_t number = 0; number < unwind.fdes.count; number++) {
        uint32_t offset = unwind.fdes.items[number].instructions;
        if (offset + 2 < unwind.fdes.items[number].end &&
            unwind.bytes[offset + 1] == SET_FRAME_OFFSET)
            noticed += notices(rewriter, start + offset + 2, 8);
    }
    assert_true(noticed >= 3);
    assert_true(
        notices(rewriter, sp_image_section_named(&image, ".eh_frame_hdr")->header.sh_addr + 12, 1));
    sp_unwind_destroy(&unwind);
    sp_image_destroy(&image);
}

SP_TEST(spans_follow_their_pieces)
{
    /* Of [100, 140), two blocks changed places and 10 bytes were dropped. */
    struct sp_address_map address_map = {0};
    SP_ARRAY_PUSH(&address_map.vacated, (struct sp_span){100, 140});
    SP_ARRAY_PUSH(&address_map.pieces, (struct sp_piece){120, 500, 20, 18, 18, 0});
    SP_ARRAY_PUSH(&address_map.pieces, (struct sp_piece){100, 518, 10, 14, 8, 0});
    sp_address_map_finish(&address_map);
    assert_int_equal(address_map.new_order[0], 1);

    uint64_t moved;
    assert_true(sp_translate_address(&address_map, 99, &moved) && moved == 99);
    assert_true(sp_translate_address(&address_map, 103, &moved) && moved == 521);
    assert_true(sp_translate_address(&address_map, 108, &moved) && moved == 526);
    assert_false(sp_translate_address(&address_map, 115, &moved));
    assert_false(sp_translate_address(&address_map, 138, &moved));

    struct sp_spans spans = {0};
    sp_translate_span(&address_map, (struct sp_span){90, 125}, &spans);
    static const struct sp_span expected[] = {{90, 100}, {500, 505}, {518, 532}};
    assert_int_equal(spans.count, 3);
    assert_memory_equal(spans.items, expected, sizeof(expected));
    SP_ARRAY_DESTROY(&spans);
    sp_address_map_destroy(&address_map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_output_passes),
        cmocka_unit_test(any_wrong_byte_of_code_is_noticed),
        cmocka_unit_test(wrong_tables_and_pointers_are_noticed),
        cmocka_unit_test(wrong_unwind_rules_are_noticed),
        cmocka_unit_test(spans_follow_their_pieces),
    };
    return cmocka_run_group_tests(tests, rewrite_a_program, destroy_program);
}
