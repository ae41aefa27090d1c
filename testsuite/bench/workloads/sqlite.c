/* Drives SQLite:  sqlite SCRIPT SECONDS
 *
 * Runs the script on fresh in-memory databases, and prints a checksum of all rows.  A statement
 * after the comment "-- repeat N" is run N times with ?1 counting up; after "-- prepare N" it is
 * also compiled anew each time.  pick(N) and words(N) give repeatable random data. */
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PASSES_PER_SECOND = 3,
    MAX_SCRIPT = 65536
};

static uint64_t state;
static uint64_t checksum;
static uint64_t rows;

static uint32_t next_random(void)
{
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(state >> 33);
}

static void pick(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    sqlite3_result_int64(context, next_random() % sqlite3_value_int64(values[0]) + 1);
}

static void words(sqlite3_context *context, int count, sqlite3_value **values)
{
    static const char syllables[] = "kalomitesuravenodipenugabocifuha";
    char text[256];
    int length = 0;
    (void)count;
    for (int left = sqlite3_value_int(values[0]); left > 0 && length < 240; left--) {
        for (uint32_t bits = next_random() % 0xfff + 0x10; bits; bits >>= 4, length += 2)
            memcpy(text + length, syllables + (size_t)(bits & 15) * 2, 2);
        text[length++] = ' ';
    }
    sqlite3_result_text(context, text, length ? length - 1 : 0, SQLITE_TRANSIENT);
}

static void check(sqlite3 *database, bool is_fine, const char *sql)
{
    if (is_fine)
        return;
    fprintf(stderr, "sqlite: %s in: %.200s\n", sqlite3_errmsg(database), sql);
    exit(1);
}

static void consume_row(sqlite3_stmt *statement)
{
    rows++;
    for (int column = sqlite3_column_count(statement) - 1; column >= 0; column--) {
        if (sqlite3_column_type(statement, column) == SQLITE_TEXT)
            checksum += *sqlite3_column_text(statement, column) +
                        (uint64_t)sqlite3_column_bytes(statement, column);
        else
            checksum += (uint64_t)sqlite3_column_int64(statement, column);
        checksum *= 1000003;
    }
}

/* Returns what follows the statement. */
static const char *run_statement(sqlite3 *database, const char *sql)
{
    bool is_prepared_anew = strncmp(sql, "-- prepare ", 11) == 0;
    bool is_repeated = is_prepared_anew || strncmp(sql, "-- repeat ", 10) == 0;
    long times = is_repeated ? strtol(sql + 10, NULL, 10) : 1;
    sqlite3_stmt *statement = NULL;
    const char *rest = "";
    for (long number = 1; number <= times; number++) {
        if (!statement || is_prepared_anew) {
            sqlite3_finalize(statement);
            check(database, sqlite3_prepare_v2(database, sql, -1, &statement, &rest) == 0, sql);
        }
        if (sqlite3_bind_parameter_count(statement) > 0)
            sqlite3_bind_int64(statement, 1, number);
        while (sqlite3_step(statement) == SQLITE_ROW)
            consume_row(statement);
        check(database, sqlite3_reset(statement) == SQLITE_OK, sql);
    }
    sqlite3_finalize(statement);
    return rest;
}

static void run_script(const char *sql)
{
    sqlite3 *database = NULL;
    int status = sqlite3_open(":memory:", &database);
    check(database, status == SQLITE_OK, "open");
    sqlite3_create_function(database, "pick", 1, SQLITE_UTF8, NULL, pick, NULL, NULL);
    sqlite3_create_function(database, "words", 1, SQLITE_UTF8, NULL, words, NULL, NULL);
    while (*sql) {
        sql = run_statement(database, sql);
        sql += strspn(sql, " \r\n");
    }
    sqlite3_close(database);
}

int main(int count, char **arguments)
{
    static char script[MAX_SCRIPT];
    FILE *file = count == 3 ? fopen(arguments[1], "r") : NULL;
    if (!file) {
        fputs("Usage: sqlite SCRIPT SECONDS\n", stderr);
        return 2;
    }
    state = fread(script, 1, sizeof script - 1, file);
    fclose(file);
    double passes = strtod(arguments[2], NULL) * PASSES_PER_SECOND;
    for (int pass = 0; pass < passes; pass++) {
        run_script(script);
        printf("%llu rows, checksum %016llx\n", (unsigned long long)rows,
               (unsigned long long)checksum);
    }
    return 0;
}
