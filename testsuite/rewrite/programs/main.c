/* Calls run(): linked in, or from the library that is named on the command line. */
#include <stdio.h>

#ifdef LOADS_LIBRARY
#include <dlfcn.h>

int main(int count, char **arguments)
{
    void *library = count > 1 ? dlopen(arguments[1], RTLD_NOW) : NULL;
    if (!library) {
        puts(dlerror());
        return 1;
    }
    int (*run)(void) = (int (*)(void))dlsym(library, "run");
    return run();
}
#else
int run(void);

int main(void)
{
    return run();
}
#endif
