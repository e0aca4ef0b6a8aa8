// Ways to allocate in C++.
#include "use.h"

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <vector>

namespace
{
volatile int count = COUNT;
}

struct Memory {
    __attribute__((noinline)) void *smalloc(size_t bytes, const char *name)
    {
        void *block;
        if (posix_memalign(&block, 64, bytes) != 0) {
            std::puts(name);
            std::abort();
        }
        return block;
    }

    template <typename T> T *create(T *&array, int n, const char *name)
    {
        array = static_cast<T *>(smalloc(sizeof(T) * n, name));
        return array;
    }

    template <typename T> T **create(T **&array, int rows, int columns, const char *name)
    {
        T *data = static_cast<T *>(smalloc(sizeof(T) * rows * columns, name));
        array = static_cast<T **>(smalloc(sizeof(T *) * rows, name));
        for (int i = 0; i < rows; i++)
            array[i] = &data[static_cast<size_t>(i) * columns];
        return array;
    }
};

namespace physics
{
// NOLINTBEGIN(misc-non-private-member-variables-in-classes)
struct Atoms {
    double *mass = nullptr;
    double **x = nullptr;
    std::vector<double> u, v, late;
    double *w;

    explicit Atoms(int n) : u(n), v(n), w(new double[n]) // site: u v w
    {
    }

    __attribute__((noinline)) void grow(Memory *memory, int n)
    {
        memory->create(mass, n, "atoms:mass"); // site: mass
        memory->create(x, n / 4, 4, "x");      // site: x
        this->late.resize(n);                  // site: late
    }
};
// NOLINTEND(misc-non-private-member-variables-in-classes)
} // namespace physics

static std::vector<double> wrap_vector(int n)
{
    std::vector<double> zeros(n);
    return zeros;
}

static std::vector<double> filled_vector(int n)
{
    std::vector<double> ramp;
    ramp.reserve(n); // site: ramp
    for (int i = 0; i < n; i++)
        ramp.push_back(i);
    return ramp;
}

int main()
{
    const int n = count;
    std::vector<double> a(n), b(n, 1.0);            // site: a b
    std::vector<double> copy = a;                   // site: copy
    double *p = new double[n], *q = new double[n];  // site: p q
    auto unique = std::make_unique<double[]>(n);    // site: unique
    std::unique_ptr<double[]> owner(new double[n]); // site: owner
    std::vector<double> reserved, assigned;
    reserved.reserve(n); // site: reserved
    assigned = b;        // site: assigned
    std::vector<std::vector<double>> nested(2);
    nested[1].resize(n);        // site: nested[1]
    auto made = wrap_vector(n); // site: made
    use(made.data());
    use(filled_vector(n).data());
    Memory memory;
    physics::Atoms atoms(n);
    atoms.grow(&memory, n);
    for (double *block : {a.data(), b.data(), copy.data(), p, q, unique.get(), owner.get(), reserved.data(),
                          assigned.data(), nested[1].data(), atoms.u.data(), atoms.v.data(), atoms.w,
                          atoms.mass, atoms.x[0], atoms.late.data()})
        use(block);
    delete[] p;
    delete[] q;
}
