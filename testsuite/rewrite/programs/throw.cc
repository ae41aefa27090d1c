// Exceptions thrown from hot and cold code, and caught in both, past destructors.
#include <cstdio>
#include <functional>
#include <memory>
#include <pthread.h>
#include <stdexcept>
#include <string>
#include <vector>

#define APART __attribute__((noinline))

namespace
{
struct Guard {
    int number;
    APART ~Guard()
    {
        std::printf("~%d ", number);
    }
};

struct Shape {
    virtual ~Shape() = default;
    virtual int area(int scale) const = 0;
    APART int twice(int scale) const
    {
        return 2 * area(scale);
    }
};

struct Square : Shape {
    int area(int scale) const override
    {
        if (scale == 3)
            throw std::out_of_range("square");
        return scale * scale;
    }
};

__attribute__((cold)) APART void throw_cold(int value)
{
    if (value % 2)
        throw value;
    throw std::string("text");
}

APART int throw_hot(int value)
{
    Guard outer{value};
    if (value % 5 == 0)
        throw std::runtime_error("hot");
    Guard inner{-value};
    if (value % 3 == 0)
        throw_cold(value);
    if (value % 7 == 0)
        throw 1.5;
    return value;
}

// The arguments on the stack need DW_CFA_GNU_args_size at the call.
APART int many(int a, int b, int c, int d, int e, int f, int g, int h)
{
    return throw_hot(a + h) + b + c + d + e + f + g;
}

APART int rethrow(int value)
{
    std::vector<std::string> words(3, std::string(40, 'x'));
    try {
        Guard guard{100};
        return many(value, value + 1, value + 2, value + 3, value + 4, value + 5, value * 2,
                    2 * value + 1) +
               (int)words[1].size();
    } catch (int number) {
        if (number > 20)
            throw std::logic_error("changed");
        return -number;
    } catch (const std::runtime_error &) {
        std::printf("again ");
        throw;
    }
}

#if __cplusplus < 201703L
APART int specified(int value) throw(int, std::exception, std::string, double)
#else
APART int specified(int value)
#endif
{
    return value % 2 ? rethrow(value) : throw_hot(value);
}

APART void catch_all(int value)
{
    try {
        std::printf("= %d\n", specified(value));
    } catch (const std::exception &error) {
        std::printf("caught %s\n", error.what());
    } catch (const std::string &text) {
        std::printf("caught string %s\n", text.c_str());
    } catch (...) {
        std::printf("caught something\n");
    }
}

APART void members()
{
    std::unique_ptr<Shape> shape(new Square);
    int (Shape::*volatile methods[])(int) const = {&Shape::area, &Shape::twice};
    for (int scale = 0; scale < 6; scale++) {
        std::function<int()> call = [&] { return (*shape.*methods[scale % 2])(scale); };
        try {
            std::printf("%d\n", call());
        } catch (const std::out_of_range &error) {
            std::printf("caught %s\n", error.what());
        }
    }
}

void *leave_thread(void *argument)
{
    Guard guard{42};
    if (argument)
        pthread_exit(nullptr);
    return nullptr;
}

// An exception that reaches this function ends the program; its table says so by a gap.
APART int must_not_throw(int value) noexcept
{
    return value > 1 ? throw_hot(value) + 1 : 0;
}
} // namespace

extern "C" int run()
{
    for (int value = 1; value < 24; value++)
        catch_all(value);
    members();
#ifndef _LIBCPP_VERSION
    pthread_t thread;
    pthread_create(&thread, nullptr, leave_thread, &thread);
    pthread_join(thread, nullptr);
#endif
    std::set_terminate([] {
        std::puts("terminated");
        std::exit(0);
    });
    try {
        return must_not_throw(std::printf("last\n"));
    } catch (...) {
        std::puts("escaped");
    }
    return 1;
}
