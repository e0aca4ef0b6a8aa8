/* Arrays of C++, and where they are. */
#include "show.h"

#include <vector>

constexpr size_t COUNT = MEBIBYTE / 2, SIZE = COUNT * sizeof(double);

class Grid
{
    std::vector<double> u, v;
    double *w;

  public:
    Grid() : u(COUNT), v(COUNT), w(new double[COUNT]()) // members
    {
    }

    ~Grid()
    {
        delete[] w;
    }

    void show_members()
    {
        show("u", u.data(), SIZE);
        show("v", v.data(), SIZE);
        show("w", w, SIZE);
    }
};

int main()
{
    Grid grid;
    grid.show_members();
}
