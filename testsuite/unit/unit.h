/* cmocka, after the headers that it needs. */
#ifndef SP_TESTSUITE_UNIT_H
#define SP_TESTSUITE_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define SP_TEST(name) static void name(void **state __attribute__((unused)))

#endif
