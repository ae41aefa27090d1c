/* Runs a Redis server under a pipelined load:  load SERVER MIX SECONDS
 *
 * The file MIX says "batches N", to be sent for each second.  Its other lines are a weight and a
 * command, in which @N is a repeatable random number below N, and double quotes keep words
 * together.  Prints a checksum of all replies.
 *
 * This process becomes the server.  The client is an orphan, so that its time is not counted. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    BATCH_SIZE = 200,
    MAX_CHOICES = 4096,
    MAX_WORD = 1024,
    MAX_REPLIES = 1 << 22,
    CONNECT_MILLISECONDS = 30000
};

#define END_OF_BATCH "end-of-batch\r\n"

static pid_t server;
static char directory[] = "/tmp/redis-load.XXXXXX";
static struct sockaddr_un address = {.sun_family = AF_UNIX};
static const char *choices[MAX_CHOICES]; /* each command, as many times as its weight */
static size_t choice_count;
static double batches_per_second;

static _Noreturn void fail(const char *message)
{
    fprintf(stderr, "load: %.200s\n", message);
    if (server)
        kill(server, SIGKILL);
    exit(1);
}

static uint32_t random_below(size_t limit)
{
    static uint64_t state;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((state >> 33) % limit);
}

static void read_mix(const char *path)
{
    FILE *file = fopen(path, "r");
    if (!file)
        fail("cannot read the mix");
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, file) > 0; line = NULL) {
        char *command = NULL;
        line[strcspn(line, "\n")] = '\0';
        if (strncmp(line, "batches ", 8) == 0)
            batches_per_second = strtod(line + 8, NULL);
        long weight = strtol(line, &command, 10);
        for (; weight > 0 && choice_count < MAX_CHOICES; weight--)
            choices[choice_count++] = command;
    }
    fclose(file);
    if (batches_per_second <= 0)
        fail("the mix must give a number of batches");
    if (choice_count == 0 || choice_count == MAX_CHOICES)
        fail("the weights must add up to between 1 and 4095");
}

/* Returns what follows the word, or null at the end of the command. */
static const char *next_word(const char *text, char *word)
{
    text += strspn(text, " ");
    if (!*text)
        return NULL;
    char end = *text == '"' ? *text++ : ' ';
    size_t length = 0;
    while (*text && *text != end && length < MAX_WORD - 16) {
        if (*text == '@')
            length +=
                sprintf(word + length, "%u", random_below(strtol(text + 1, (char **)&text, 10)));
        else
            word[length++] = *text++;
    }
    word[length] = '\0';
    return text + (*text == end);
}

static void send_command(FILE *requests, const char *command)
{
    char word[MAX_WORD];
    int count = 0;
    for (const char *rest = command; (rest = next_word(rest, word));)
        count++;
    fprintf(requests, "*%d\r\n", count);
    while ((command = next_word(command, word)))
        fprintf(requests, "$%zu\r\n%s\r\n", strlen(word), word);
}

static uint64_t add_replies(int connection, uint64_t checksum)
{
    static char replies[MAX_REPLIES];
    size_t size = 0;
    size_t end_size = strlen(END_OF_BATCH);
    while (size < end_size || memcmp(replies + size - end_size, END_OF_BATCH, end_size) != 0) {
        ssize_t got = read(connection, replies + size, sizeof replies - 1 - size);
        if (got <= 0)
            fail("the server stopped answering");
        size += got;
    }
    const char *error = memmem(replies, size, "-ERR ", 5);
    if (error || (error = memmem(replies, size, "-WRONGTYPE ", 11)))
        fail(error);
    for (size_t at = 0; at < size; at++)
        checksum = checksum * 31 + (unsigned char)replies[at];
    return checksum;
}

static int connect_to_server(void)
{
    int connection = socket(AF_UNIX, SOCK_STREAM, 0);
    for (int waited = 0; connect(connection, (void *)&address, sizeof address) != 0; waited++) {
        if (waited == CONNECT_MILLISECONDS)
            fail("the server did not start");
        usleep(1000);
    }
    unlink(address.sun_path);
    rmdir(directory);
    return connection;
}

static _Noreturn void run_client(double batches)
{
    static char buffer[BATCH_SIZE * MAX_WORD];
    int connection = connect_to_server();
    FILE *requests = fdopen(connection, "w");
    setvbuf(requests, buffer, _IOFBF, sizeof buffer);
    uint64_t checksum = 0;
    for (int batch = 0; batch < batches; batch++) {
        for (int number = 0; number < BATCH_SIZE; number++)
            send_command(requests, choices[random_below(choice_count)]);
        fputs("ECHO " END_OF_BATCH, requests);
        fflush(requests);
        checksum = add_replies(connection, checksum);
    }
    printf("checksum %016llx\n", (unsigned long long)checksum);
    fflush(stdout);
    send_command(requests, "SHUTDOWN NOSAVE");
    fflush(requests);
    /* The server would drop a client that has gone, with its last command. */
    _exit(read(connection, buffer, 1) > 0);
}

int main(int count, char **arguments)
{
    if (count != 4)
        fail("usage: load SERVER MIX SECONDS");
    read_mix(arguments[2]);
    if (!mkdtemp(directory))
        fail("cannot make a directory for the socket");
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", directory);
    server = getpid();
    if (fork() == 0) {
        if (fork() == 0)
            run_client(strtod(arguments[3], NULL) * batches_per_second);
        _exit(0);
    }
    wait(NULL);
    execl(arguments[1], arguments[1], "--port", "0", "--unixsocket", address.sun_path, "--save", "",
          "--logfile", "/dev/null", (char *)NULL);
    fail("cannot run the server");
}
