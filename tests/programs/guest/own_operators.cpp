/* A library that replaces operator new, for itself and for the C++ library that it brings in. */
#include <cstdlib>
#include <string>

static volatile int blocks;

void *operator new(size_t size)
{
    blocks = blocks + 1;
    return malloc(size);
}

void operator delete(void *block) noexcept
{
    free(block);
}

extern "C" int count_blocks()
{
    blocks = 0;
    std::string text(100, 'x');
    text.reserve(1000);
    return blocks;
}
