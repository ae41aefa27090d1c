/* Works for a while, and tells what kind of pages its hot function is on. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int run(void);
unsigned churn(unsigned turns);

__attribute__((noipa)) static unsigned hot(unsigned turns)
{
    unsigned sum = 1;
    while (turns--)
        sum = sum % 3 ? sum * 5 + turns : sum / 3 + 1;
    return sum;
}

unsigned churn(unsigned turns)
{
    return hot(turns);
}

static int has_amount(const char *line, const char *label)
{
    return strncmp(line, label, strlen(label)) == 0 && strtol(line + strlen(label), NULL, 10) > 0;
}

static const char *kind_of_pages(uintptr_t address)
{
    FILE *maps = fopen("/proc/self/smaps", "r");
    const char *kind = "unknown";
    char line[4096];
    for (int is_inside = 0; maps && fgets(line, sizeof(line), maps);) {
        char *rest;
        uintptr_t start = strtoull(line, &rest, 16);
        if (*rest == '-') {
            is_inside = start <= address && address < strtoull(rest + 1, NULL, 16);
            if (is_inside)
                kind = strchr(line, '/') ? "small file" : "small copy";
        } else if (is_inside && has_amount(line, "AnonHugePages:")) {
            kind = "huge copy";
        } else if (is_inside &&
                   (has_amount(line, "FilePmdMapped:") || has_amount(line, "ShmemPmdMapped:"))) {
            kind = "huge file";
        }
    }
    if (maps)
        fclose(maps);
    return kind;
}

int run(void)
{
    printf("%u\n", churn(getenv("LONG") ? 40000000 : 1000));
    fprintf(stderr, "%s\n", kind_of_pages((uintptr_t)hot));
    return 0;
}
