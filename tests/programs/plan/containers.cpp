/* Arrays of C++, and where they are. */
#include "show.h"

#include <string>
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

    void show_members(const std::string &prefix)
    {
        show((prefix + "u").c_str(), u.data(), SIZE);
        show((prefix + "v").c_str(), v.data(), SIZE);
        show((prefix + "w").c_str(), w, SIZE);
    }
};

int main()
{
    Grid fine;
    Grid coarse;
    fine.show_members("fine.");
    coarse.show_members("coarse.");
}
