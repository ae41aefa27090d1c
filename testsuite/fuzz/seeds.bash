# The seeds of the fuzz targets: the texts in seeds/TARGET, and what our own tools make of them.
# shellcheck shell=bash

seed_probe_map() {
    cat >seed.c <<'END'
static int step(int x) { return x & 1 ? 3 * x + 1 : x / 2; }
int (*volatile hook)(int) = step;
int main(int n, char **v) { while (n > 1) n = step(hook(n)); return !v; }
END
    "$CC" -O2 -fplugin="$BUILD/staleprof.so" seed.c -o seed
    objcopy --decompress-debug-sections seed
    objcopy --dump-section .debug.staleprof=seeds/probe-map/map seed
}

# The sections in the order that dwarf-update.c takes them, each after its size.
seed_dwarf_update() {
    local version name size
    for version in 4 5; do
        "$CC" -O2 "-gdwarf-$version" seed.c -o seed
        for name in info abbrev line aranges ranges rnglists loc loclists; do
            : >section
            objcopy --dump-section ".debug_$name=section" seed 2>/dev/null || true
            size=$(wc -c <section)
            printf '%b' "$(printf '\\x%02x\\x%02x' $((size % 256)) $((size / 256)))"
            cat section
        done >"seeds/dwarf-update/$version"
        head -c 6 /dev/zero >>"seeds/dwarf-update/$version"
    done
}

# The length of an outcome, the outcome, and a digest; doc/internals/applying.md gives their bytes.
seed_outcome() {
    printf '%b' '\x01profile!\x01\x00\x02' \
        '\x01\x00\x03old\x00\x00\x01\x00\x05\x05\x09\x70\x00\x02\x00\x00\x00\x00\x00\x00\x00' \
        '\x01\x01\x07\x00\x07\x07\x04\x00\x01\x00\x00\x00\x01\x00\x06\x09g\x00g.c\x00' >outcome
    printf '%b' "\\x$(printf %02x "$(wc -c <outcome)")" >seeds/outcome/whole
    cat outcome >>seeds/outcome/whole
    printf '%b' '\x01profile!\x01exact\x00\x09\x00\xc0\x84\x3d\x01\x00app\x00\x7f\x7f' \
        '\x01\x00\x08\x03h\x00h.c\x00' >>seeds/outcome/whole
}

seed_perf_data() {
    local mode
    for mode in file pipe; do
        "$BUILD/testsuite/formats/make_perf_data" "$mode" 2 seeds/autofdo-text/traced /bin/app \
            0x555000000000 0x1000 0x1000 >"seeds/perf-data/$mode"
    done
}

seed_own_format() {
    local version
    for version in legacy v2 v3; do
        "$BUILD/staleprof" convert seeds/llvm-text/lines --format="afdo-$version" -o "seeds/afdo/$version"
    done
    cp "$ROOT/testsuite/store/data/version-1.afdo" seeds/native/recording
    "$BUILD/staleprof" merge seeds/llvm-text/contexts seeds/fdata/branches seeds/yaml/blocks \
        -o seeds/native/foreign
    # One tree of one line, which is a fair start for the other kinds too.
    printf 'f\0\0\0\0\1\5\0\0\0\1\1\0\5\1g\0\5\0' >seeds/records/tree
}

# A library with split DWARF, into which the sections of its package are copied.
seed_dwarf_package() {
    local name
    "$CC" -O2 -gdwarf-4 -gsplit-dwarf -fPIC -c "$ROOT/testsuite/collect/programs/loops.c" -o split.o
    "$CC" -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro split.o -o seeds/elf/split
    dwp split.dwo -o split.dwp
    for name in .debug_{info,abbrev,str,str_offsets}.dwo .debug_cu_index; do
        objcopy --dump-section "$name=section" split.dwp discarded
        objcopy --add-section "$name=section" seeds/elf/split
    done
}

seed_elf() {
    "$CC" -O2 -g -fPIC -shared -nostdlib -Wl,-z,noseparate-code,-z,norelro \
        "$ROOT/testsuite/collect/programs/loops.c" -o seeds/elf/plain
    objcopy --compress-debug-sections --add-gnu-debuglink=seeds/elf/plain seeds/elf/plain \
        seeds/elf/packed
    objcopy --only-keep-debug seeds/elf/plain seeds/elf/debug-file
    seed_dwarf_package
}

seed_bursts() {
    gzip -dc "$ROOT/testsuite/sampler/bursts-2.gz" >table
    head -c 4096 table >seeds/bursts/header
    tail -c 4096 table >seeds/bursts/slots
}

seed_pprof() {
    protoc-c -I"$ROOT/runtime/formats/pprof" --encode=sp_pprof.Profile pprof.proto \
        <"$ROOT/testsuite/fleet/data/names.txt" >seeds/pprof/names
    "$BUILD/staleprof" convert seeds/autofdo-text/traced --format=pprof -o seeds/pprof/addresses
    # The header of gperftools, one stack, the end, and a mapping
    printf '%b\0\0\0' '\0' '\3' '\0' '\x64' '\0' '\5' '\2' '\x20' '\x30' '\0' '\1' '\0' >seeds/pprof/gperftools
    echo '10-40 r-xp 0 0:0 0 /app' >>seeds/pprof/gperftools
}

# Fills seeds/TARGET, under the present directory, for every target.
make_seeds() {
    local source name
    for source in "$ROOT"/testsuite/fuzz/*.c; do
        mkdir -p "seeds/$(basename "$source" .c)"
    done
    cp -R "$ROOT/testsuite/fuzz/seeds" .
    for name in lines probes contexts; do
        "$BUILD/staleprof" convert "seeds/llvm-text/$name" --format=llvm-extbinary \
            -o "seeds/llvm-binary/$name"
    done
    gzip -nc seeds/llvm-text/lines seeds/llvm-text/probes >seeds/gzip/members
    seed_own_format
    seed_bursts
    seed_elf
    seed_perf_data
    seed_probe_map
    seed_dwarf_update
    seed_outcome
    seed_pprof
}
