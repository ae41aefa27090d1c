/* deny WHAT COMMAND...: runs the command on a kernel that refuses some things, a letter for each.
 *
 *     c  MADV_COLLAPSE, as before Linux 6.1      x  making memory executable, as under W^X
 *     h  huge pages                              r  mremap()
 *     m  the memory for a copy */
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    COLLAPSE = 25,
    TWO_HUGE_PAGES = 4 << 20,
    UNSUPPORTED = 77,
};

static int refuse(unsigned call, unsigned argument, unsigned value, unsigned error)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
                 offsetof(struct seccomp_data, args) + argument * sizeof(__u64)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof(steps) / sizeof(*steps), steps};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

int main(int count, char **arguments)
{
    const char *what = count > 2 ? arguments[1] : "";
    if ((strchr(what, 'c') && refuse(SYS_madvise, 2, COLLAPSE, EINVAL)) ||
        (strchr(what, 'h') && prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0)) ||
        (strchr(what, 'm') && refuse(SYS_mmap, 1, TWO_HUGE_PAGES, ENOMEM)) ||
        (strchr(what, 'x') && refuse(SYS_mprotect, 2, PROT_READ | PROT_EXEC, EPERM)) ||
        (strchr(what, 'r') && refuse(SYS_mremap, 3, MREMAP_MAYMOVE | MREMAP_FIXED, EPERM)))
        return UNSUPPORTED;
    execvp(arguments[2], arguments + 2);
    return 1;
}
