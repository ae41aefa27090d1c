/* Puts the chunks that hold no addresses into the output.
 *
 * They go in as a top-level asm statement, because that is the one thing that reaches the final
 * binary both from an ordinary object and, through the link-time optimiser, from a slim one. */
#include "staleprof.h"

namespace staleprof
{
namespace
{

const size_t bytes_per_line = 256;

/* All but letters are escaped, so that no name or path can be taken for assembly. */
void append_line(sp_buffer *text, const uint8_t *bytes, size_t size)
{
    const char digits[] = "01234567";
    char line[4 * bytes_per_line];
    size_t length = 0;
    for (size_t position = 0; position < size; position++) {
        uint8_t byte = bytes[position];
        if (ISALPHA(byte)) {
            line[length++] = static_cast<char>(byte);
            continue;
        }
        line[length++] = '\\';
        line[length++] = digits[byte >> 6];
        line[length++] = digits[byte >> 3 & 7];
        line[length++] = digits[byte & 7];
    }
    sp_buffer_format(text, "\t.ascii \"");
    sp_buffer_bytes(text, line, length);
    sp_buffer_format(text, "\"\n");
}

/* The digest is the same in every unit.  The linker keeps one copy of the section group, and the
 * assembler's conditional does the same for units that LTO has joined into one file. */
void append_digest(sp_buffer *text, const sp_buffer &digest)
{
    sp_buffer chunk = {};
    sp_chunk_write_digest(&chunk, {digest.bytes, digest.size});
    auto hash = static_cast<unsigned long long>(sp_hash_bytes(digest.bytes, digest.size));
    sp_buffer_format(text,
                     "\t.ifndef .Lstaleprof_digest_%llx\n"
                     "\t.pushsection " SP_PROBE_MAP_SECTION
                     ",\"G\",%%progbits,staleprof.%llx,comdat\n"
                     ".Lstaleprof_digest_%llx:\n",
                     hash, hash, hash);
    append_bytes_as_assembly(text, chunk.bytes, chunk.size);
    sp_buffer_format(text, "\t.popsection\n\t.endif\n");
    sp_buffer_destroy(&chunk);
}

} // namespace

void append_bytes_as_assembly(sp_buffer *text, const uint8_t *bytes, size_t size)
{
    for (size_t start = 0; start < size; start += bytes_per_line)
        append_line(text, bytes + start, std::min(size - start, bytes_per_line));
}

void emit_unit_chunks(const sp_buffer &unit, const sp_buffer &digest)
{
    sp_buffer text = {};
    sp_buffer_format(&text, ".pushsection " SP_PROBE_MAP_SECTION ",\"\",%%progbits\n");
    append_bytes_as_assembly(&text, unit.bytes, unit.size);
    sp_buffer_format(&text, "\t.popsection\n");
    if (digest.size)
        append_digest(&text, digest);
    const char *statement = sp_buffer_text(&text);
    symtab->finalize_toplevel_asm(build_string(text.size + 1, statement));
    sp_buffer_destroy(&text);
}

} // namespace staleprof
