/* SFrame's three versions, from bytes spelled out here, and the self-check of a rewritten table. */
#include "dwarf/sframe.h"

#include "base/hash.h"
#include "base/memory.h"
#include "rewrite/rewriter.h"
#include "unit.h"

/* rewrite.mk gives the whole path. */
#ifndef SP_SFRAME_SUBJECT
#define SP_SFRAME_SUBJECT "subject"
#endif

enum {
    PLT = 0x1000,      /* 48 bytes, in blocks of 16 with a row at 0 and at 11 */
    FUNCTION = 0x1100, /* 300 bytes, with a row at 0 and at 260 */
    TABLE = 0x2000,
};

#define U16(value) (uint8_t)(value), (uint8_t)((uint32_t)(value) >> 8)
#define U32(value) U16(value), U16((uint32_t)(value) >> 16)
#define NEGATIVE64(value) U32(value), U32(-1)
#define HEADER(version, flags, entries_size, rows_size)                                            \
    0xe2, 0xde, version, flags, 3, 0, 0xf8, 0, U32(2), U32(4), U32(rows_size), U32(0),             \
        U32(entries_size)
#define PLT_ROWS 0, 3, 8, 11, 3, 16
#define FUNCTION_ROWS U16(0), 3, 8, U16(260), 0x25, U16(400), U16(-16)

/* clang-format off */
static const uint8_t version_1[] = {
    HEADER(1, 1, 34, 17),
    U32(PLT - TABLE), U32(48), U32(0), U32(2), 0x10,
    U32(FUNCTION - TABLE), U32(300), U32(6), U32(2), 1,
    PLT_ROWS, FUNCTION_ROWS};

static const uint8_t version_2[] = {
    HEADER(2, 1, 40, 17),
    U32(PLT - TABLE), U32(48), U32(0), U32(2), 0x10, 16, U16(0),
    U32(FUNCTION - TABLE), U32(300), U32(6), U32(2), 1, 0, U16(0),
    PLT_ROWS, FUNCTION_ROWS};

static const uint8_t version_2_from_field[] = {
    HEADER(2, 5, 40, 17),
    U32(PLT - TABLE - 28), U32(48), U32(0), U32(2), 0x10, 16, U16(0),
    U32(FUNCTION - TABLE - 48), U32(300), U32(6), U32(2), 1, 0, U16(0),
    PLT_ROWS, FUNCTION_ROWS};

static const uint8_t version_3[] = {
    HEADER(3, 5, 32, 27),
    NEGATIVE64(PLT - TABLE - 28), U32(48), U32(0),
    NEGATIVE64(FUNCTION - TABLE - 44), U32(300), U32(11),
    U16(2), 0x10, 0, 16, PLT_ROWS,
    U16(2), 1, 1, 0, FUNCTION_ROWS};
/* clang-format on */

static const struct {
    const uint8_t *bytes;
    size_t size;
} samples[] = {{version_1, sizeof version_1},
               {version_2, sizeof version_2},
               {version_2_from_field, sizeof version_2_from_field},
               {version_3, sizeof version_3}};

static bool read_table(struct sp_sframe *table, const uint8_t *bytes, size_t size, uint64_t address)
{
    static const uint8_t code[0x1000];
    struct sp_section sections[] = {
        {".text",
         {.sh_flags = SHF_ALLOC | SHF_EXECINSTR, .sh_addr = PLT, .sh_size = 0x1000},
         code,
         NULL},
        {".sframe", {.sh_flags = SHF_ALLOC, .sh_addr = address, .sh_size = size}, bytes, NULL}};
    static const Elf64_Ehdr header_of_samples = {
        .e_ident = {[EI_CLASS] = ELFCLASS64, [EI_DATA] = ELFDATA2LSB}, .e_machine = EM_X86_64};
    struct sp_image image = {
        .arch = sp_arch_of(&header_of_samples), .sections = sections, .section_count = 2};
    struct sp_error error;
    return sp_sframe_read(table, &image, &sections[1], &error);
}

/* The low byte of the frame's size; zero without a row. */
static unsigned frame_at(const struct sp_sframe *table, uint64_t address)
{
    const struct sp_sframe_row *row = sp_sframe_state_at(table, address).row;
    return row ? row->rule[1] : 0;
}

static void expect_sample_rows(const struct sp_sframe *table)
{
    assert_true(table->was_in_order);
    assert_int_equal(frame_at(table, PLT + 26), 8);
    assert_int_equal(frame_at(table, PLT + 27), 16);
    assert_int_equal(frame_at(table, PLT + 32), 8);
    assert_int_equal(frame_at(table, PLT + 48), 0);
    assert_int_equal(frame_at(table, FUNCTION + 259), 8);
    assert_int_equal(frame_at(table, FUNCTION + 299), 400 % 256);
    assert_int_equal(frame_at(table, FUNCTION + 300), 0);
}

SP_TEST(each_version_is_read_and_written)
{
    for (size_t number = 0; number < SP_COUNT_OF(samples); number++) {
        struct sp_sframe table, moved;
        struct sp_buffer same = {0}, elsewhere = {0}, far = {0};
        assert_true(read_table(&table, samples[number].bytes, samples[number].size, TABLE));
        expect_sample_rows(&table);
        assert_true(sp_sframe_write(&table, TABLE, &same));
        assert_int_equal(same.size, samples[number].size);
        assert_int_equal(same.size, sp_sframe_size(&table));
        assert_memory_equal(same.bytes, samples[number].bytes, same.size);

        assert_true(sp_sframe_write(&table, 0x7008, &elsewhere));
        assert_true(read_table(&moved, elsewhere.bytes, elsewhere.size, 0x7008));
        expect_sample_rows(&moved);
        assert_int_equal(sp_sframe_write(&table, UINT64_C(1) << 32, &far),
                         table.header.version == 3);
        sp_sframe_destroy(&table);
        sp_sframe_destroy(&moved);
        sp_buffer_destroy(&same);
        sp_buffer_destroy(&elsewhere);
        sp_buffer_destroy(&far);
    }
}

/* A table that is accepted must survive being written. */
SP_TEST(damaged_tables_are_refused_or_sound)
{
    uint64_t seed = 1;
    for (unsigned trial = 0; trial < 20000; trial++) {
        size_t size = samples[trial % SP_COUNT_OF(samples)].size;
        uint8_t *bytes = SP_ALLOCATE(uint8_t, size);
        memcpy(bytes, samples[trial % SP_COUNT_OF(samples)].bytes, size);
        struct sp_sframe table, again = {0};
        assert_false(read_table(&table, bytes, trial / SP_COUNT_OF(samples) % size, TABLE));
        sp_sframe_destroy(&table);
        for (unsigned count = 0; count <= trial % 3; count++)
            bytes[sp_random_next(&seed) % size] ^= (uint8_t)(1U << sp_random_next(&seed) % 8);
        struct sp_buffer written = {0};
        if (read_table(&table, bytes, size, TABLE) && sp_sframe_write(&table, TABLE, &written)) {
            assert_true(read_table(&again, written.bytes, written.size, TABLE));
            assert_true(again.was_in_order);
            for (uint64_t address = PLT; address < FUNCTION + 400; address += 13)
                assert_true(sp_sframe_rows_agree(sp_sframe_state_at(&table, address).row,
                                                 sp_sframe_state_at(&again, address).row));
        }
        sp_sframe_destroy(&table);
        sp_sframe_destroy(&again);
        sp_buffer_destroy(&written);
        free(bytes);
    }
}

static bool notices(struct sp_rewriter *rewriter, const void *place)
{
    struct sp_error error;
    uint8_t *file = rewriter->output.file.bytes;
    uint8_t *byte = file + ((const uint8_t *)place - file);
    *byte ^= 1;
    bool is_noticed = !sp_rewriter_check(rewriter, &error) && strstr(error.message, ".sframe");
    *byte ^= 1;
    return is_noticed;
}

static void expect_faults_noticed(struct sp_rewriter *rewriter)
{
    const struct sp_buffer *file = sp_rewriter_file(rewriter);
    struct sp_image image;
    struct sp_sframe table;
    struct sp_error error;
    assert_true(sp_rewriter_check(rewriter, &error));
    assert_true(sp_image_read(&image, file->bytes, file->size, "output", &error));
    const struct sp_section *section = sp_sframe_section(&image);
    assert_true(sp_sframe_read(&table, &image, section, &error));
    assert_true(table.rows.count > 50);
    for (size_t number = 0; number < table.rows.count; number += 3)
        assert_true(notices(rewriter, table.rows.items[number].rule));
    assert_true(notices(rewriter, section->bytes + 3));  /* the flag that says it is sorted */
    assert_true(notices(rewriter, section->bytes + 28)); /* the start of the first entry */
    for (uint32_t number = 0; number < image.segment_count; number++) {
        const uint8_t *header = file->bytes + image.header.e_phoff + number * sizeof(Elf64_Phdr);
        if (image.segments[number].p_type == SP_SEGMENT_SFRAME)
            assert_true(notices(rewriter, header + offsetof(Elf64_Phdr, p_vaddr)));
    }
    sp_sframe_destroy(&table);
    sp_image_destroy(&image);
}

SP_TEST(the_self_check_notices_wrong_rows)
{
    static const struct sp_rewrite_options options = {.splits = true, .is_random = true, .seed = 7};
    struct sp_error error;
    struct sp_elf *elf = sp_elf_open(SP_SFRAME_SUBJECT, &error);
    assert_non_null(elf);
    struct sp_program *program = sp_program_open(elf, &error);
    assert_non_null(program);
    bool has_table = sp_sframe_section(&program->image);
    struct sp_rewriter *rewriter = sp_rewriter_new(program, NULL, &options, NULL, &error);
    assert_non_null(rewriter);
    if (has_table)
        expect_faults_noticed(rewriter);
    sp_rewriter_free(rewriter);
    sp_program_close(program);
    sp_elf_close(elf);
    if (!has_table) {
        print_message("skipped a part: the assembler does not write SFrame\n");
        skip();
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_version_is_read_and_written),
        cmocka_unit_test(damaged_tables_are_refused_or_sound),
        cmocka_unit_test(the_self_check_notices_wrong_rows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
