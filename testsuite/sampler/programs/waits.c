/* Programs that supply their own pages, under a lock that they release just before each access. */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <linux/fuse.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "processor.h"
#include "work.h"

#define SIZE (PAGES * PAGE)

enum {
    PAGES = MILLISECOND / 125 * 6,
    SKIP = 77
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int device;
static _Alignas(LARGEST_PAGE) unsigned char contents[LARGEST_PAGE];
static _Atomic long early_requests; /* made while the lock was held, so by a burst */

static void pass_lock(void)
{
    if (pthread_mutex_trylock(&lock) != 0) {
        early_requests++;
        pthread_mutex_lock(&lock);
    }
    pthread_mutex_unlock(&lock);
}

static void load(unsigned char *page)
{
    CHECK(*(volatile unsigned char *)page == contents[0]);
}

static void store(unsigned char *page)
{
    *(volatile unsigned char *)&page[1] = 1;
    load(page);
}

static void call(unsigned char *page)
{
    ((void (*)(void))page)();
}

static void visit_pages(unsigned char *pages, void (*visit)(unsigned char *))
{
    CHECK(pages != MAP_FAILED);
    for (size_t page = 0; page < PAGES; page++) {
        pthread_mutex_lock(&lock);
        work(1, 1000);
        pthread_mutex_unlock(&lock);
        visit(pages + page * PAGE);
    }
    print_work(50);
    fprintf(stderr, "%ld early requests\n", early_requests);
}

static void start_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
}

static void *serve_faults(void *unused)
{
    for (struct uffd_msg message; read(device, &message, sizeof message) > 0;) {
        pass_lock();
        uint64_t page = message.arg.pagefault.address / PAGE * PAGE;
        if (message.arg.pagefault.flags & UFFD_PAGEFAULT_FLAG_MINOR)
            ioctl(device, UFFDIO_CONTINUE, &(struct uffdio_continue){.range = {page, PAGE}});
        else
            ioctl(device, UFFDIO_COPY,
                  &(struct uffdio_copy){.dst = page, .src = (uintptr_t)contents, .len = PAGE});
    }
    return unused;
}

static unsigned char *map_with_faults(int flags, int file, uint64_t mode)
{
    unsigned char *pages = mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, flags, file, 0);
    struct uffdio_register range = {.range = {(uintptr_t)pages, SIZE}, .mode = mode};
    device = (int)syscall(SYS_userfaultfd, UFFD_USER_MODE_ONLY);
    if (ioctl(device, UFFDIO_API, &(struct uffdio_api){.api = UFFD_API}) != 0 ||
        ioctl(device, UFFDIO_REGISTER, &range) != 0)
        exit(SKIP);
    start_thread(serve_faults, NULL);
    return pages;
}

static unsigned char *map_missing(void)
{
    return map_with_faults(MAP_PRIVATE | MAP_ANONYMOUS, -1, UFFDIO_REGISTER_MODE_MISSING);
}

static void missing_loads(void)
{
    visit_pages(map_missing(), load);
}

static void missing_stores(void)
{
    visit_pages(map_missing(), store);
}

static void missing_code(void)
{
    visit_pages(map_missing(), call);
}

/* These pages are in memory, and still have to be asked for. */
static void minor_faults(void)
{
    int file = memfd_create("pages", 0);
    for (size_t page = 0; page < PAGES; page++)
        CHECK(write(file, contents, PAGE) == (ssize_t)PAGE);
    visit_pages(map_with_faults(MAP_SHARED, file, UFFDIO_REGISTER_MODE_MINOR), load);
}

static void reply(const struct fuse_in_header *request, int error, void *body, uint32_t size)
{
    struct fuse_out_header header = {sizeof header + size, error, request->unique};
    (void)!writev(device, (struct iovec[]){{&header, sizeof header}, {body, size}}, 2);
}

/* A file system whose root is one file. */
static void *serve_file(void *unused)
{
    static struct fuse_in_header request[2000];
    struct fuse_init_out start = {.major = FUSE_KERNEL_VERSION, .minor = 26, .max_write = PAGE};
    struct fuse_attr_out status = {.attr_valid = 600,
                                   .attr = {.size = SIZE, .mode = S_IFREG | 0600}};
    CHECK(unshare(CLONE_FILES) == 0);
    while (read(device, request, sizeof request) > 0) {
        if (request->opcode == FUSE_INIT) {
            reply(request, 0, &start, sizeof start);
        } else if (request->opcode == FUSE_GETATTR) {
            reply(request, 0, &status, sizeof status);
        } else if (request->opcode == FUSE_READ) {
            pass_lock();
            reply(request, 0, contents, PAGE);
        } else {
            reply(request, -ENOSYS, NULL, 0);
        }
    }
    return unused;
}

/* Needs a mount namespace of its own. */
static void own_file_system(void)
{
    char options[64];
    device = open("/dev/fuse", O_RDWR);
    snprintf(options, sizeof options, "fd=%d,rootmode=100000,user_id=0,group_id=0", device);
    close(creat("served", 0600));
    if (mount("waits", "served", "fuse", 0, options) != 0)
        exit(SKIP);
    start_thread(serve_file, NULL);
    int file = open("served", O_RDONLY);
    CHECK(fstat(file, &(struct stat){0}) == 0);
    /* With only the server holding the device, a deadlocked process can still be killed. */
    close(device);
    unsigned char *pages = mmap(NULL, SIZE, PROT_READ, MAP_PRIVATE, file, 0);
    close(file);
    visit_pages(pages, load);
    munmap(pages, SIZE);
}

static _Atomic int is_parked;

static int park(struct dl_phdr_info *object, size_t size, void *unused)
{
    is_parked = object && size && !unused;
    return pause();
}

static void *hold_loader_lock(void *unused)
{
    dl_iterate_phdr(park, NULL);
    return unused;
}

static void exit_under_loader_lock(void)
{
    start_thread(hold_loader_lock, NULL);
    print_work(50);
    while (!is_parked)
        usleep(1000);
}

int main(int count, char **arguments)
{
    (void)count;
    static const struct scenario scenarios[] = {{"missing-loads", missing_loads},
                                                {"missing-stores", missing_stores},
                                                {"missing-code", missing_code},
                                                {"minor-faults", minor_faults},
                                                {"own-file-system", own_file_system},
                                                {"loader-lock", exit_under_loader_lock},
                                                {0}};
    put_function(contents, 0);
    alarm(60);
    return run_scenario(scenarios, arguments);
}
