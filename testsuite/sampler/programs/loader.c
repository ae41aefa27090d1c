/* loader LIBRARY...: runs each library's run() in turn, several times over, and unloads it. */
#include <dlfcn.h>
#include <unistd.h>

#include "work.h"

int main(int count, char **arguments)
{
    char *home = getcwd(NULL, 0);
    void *last_base = NULL;
    int reuses = 0;
    for (int turn = 0; turn < 10 * (count - 1); turn++) {
        CHECK(chdir(home) == 0);
        void *library = dlopen(arguments[1 + turn % (count - 1)], RTLD_NOW);
        CHECK(library && chdir("/") == 0);
        void (*run)(void) = (void (*)(void))dlsym(library, "run");
        Dl_info place;
        CHECK(dladdr((void *)run, &place));
        reuses += place.dli_fbase == last_base;
        last_base = place.dli_fbase;
        run();
        CHECK(dlclose(library) == 0);
    }
    CHECK(reuses > 0);
    return 0;
}
