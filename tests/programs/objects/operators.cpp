/* Each family of operator new, and the exception of one that fails. */
#include "work.h"

#include <new>
#include <vector>

struct alignas(256) Wide {
    char bytes[256];
};

extern "C" int use_operators()
{
    constexpr size_t size = 1 << 20;
    char *array = new char[size];                // by new
    char *quiet = new (std::nothrow) char[size]; // by nothrow
    Wide *wide = new Wide[size / sizeof(Wide)];  // by aligned
    std::vector<char> vector(size);              // by vector
    for (void *block : std::vector<void *>{array, quiet, wide, vector.data()})
        sweep(block, size, 0.05);
    delete[] array;
    delete[] quiet;
    delete[] wide;
    try {
        volatile size_t too_much = size_t{1} << 60;
        char *volatile never = new char[too_much];
        delete[] never;
    } catch (const std::bad_alloc &) {
        return 0;
    }
    return 1;
}

int main()
{
    return use_operators();
}
