// A comment "owners:" lists what the outermost callers call the blocks of its line.
#include "use.h"

#include <memory>
#include <vector>

// NOLINTBEGIN(misc-non-private-member-variables-in-classes)
struct Matrix {
    std::vector<double> v;
    explicit Matrix(int n) : v(n) // owners: a.v b.v grid.u.v grid.w.v held.v square.v
    {
    }
};

struct Square : Matrix {
    explicit Square(int n) : Matrix(n)
    {
    }
};

struct Grid {
    Matrix u, w;
    explicit Grid(int n) : u(n), w(n)
    {
    }
};

struct Table {
    std::vector<double> cells;
    Table() : cells(COUNT) // owners: first.cells second.cells
    {
    }
};

static std::vector<double> shared;

template <typename T> struct Array {
    std::unique_ptr<T[]> items;
    Array() = default;
    explicit Array(int n)
    {
        resize(n);
    }
    void resize(int n)
    {
        items.reset(new T[n]); // owners: early.items late->items
    }
    void grow_shared(int n)
    {
        shared.resize(n); // owners: shared
    }
};
// NOLINTEND(misc-non-private-member-variables-in-classes)

int main(int argc, char **)
{
    const int n = COUNT + argc;
    Matrix a(n), b(n);
    Square square(n);
    Grid grid(n);
    Table first, second;
    auto held = std::make_unique<Matrix>(n);
    Array<double> early(n), other, *late = &other;
    late->resize(n);
    early.grow_shared(n);
    for (double *block :
         {a.v.data(), b.v.data(), square.v.data(), grid.u.v.data(), grid.w.v.data(), held->v.data(),
          early.items.get(), late->items.get(), shared.data(), first.cells.data(), second.cells.data()})
        use(block);
}
