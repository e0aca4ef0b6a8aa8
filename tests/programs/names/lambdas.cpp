// Kernels as Kokkos and RAJA have them: each is an operator(), inlined into a loop.
namespace
{

template <class Kernel> void for_all(Kernel kernel)
{
    for (int i = 0; i < 20000; i++)
        kernel();
}

#define WORK(factor)                                    \
    for (unsigned long state = 1, j = 0; j < 2000; j++) \
    __asm__ volatile("imul $" #factor ", %0" : "+r"(state))

struct Smooth {
    void operator()() const
    {
        WORK(3);
    }
};

} // namespace

namespace flow
{

void advance()
{
    for_all([] { WORK(5); }); // first lambda
    for_all([] { WORK(7); }); // second lambda
}

} // namespace flow

int main()
{
    for_all(Smooth{});
    flow::advance();
    return 0;
}
