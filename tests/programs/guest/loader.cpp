/* First calls of operators at moments when the dynamic loader must be left alone. A program, or a library. */
#include <cstdio>
#include <dlfcn.h>
#include <new>
#include <thread>

static void use_arrays()
{
    char *volatile array = new char[100];
    delete[] array;
}

#ifdef AS_LIBRARY
__attribute__((constructor)) static void wait_for_a_thread()
{
    std::thread([] {
        use_arrays();
        std::thread([] {}).detach();
    }).join();
}

extern "C" int fails_to_allocate()
{
    try {
        volatile size_t too_much = size_t{1} << 60;
        char *volatile never = new char[too_much];
        delete[] never;
    } catch (const std::bad_alloc &) {
        return 1;
    }
    return 0;
}
#else
int main()
{
    void *library = dlopen("no such library", RTLD_NOW);
    use_arrays();
    std::puts(!library && dlerror() ? "a message" : "no message");
}
#endif
