// Two instances of a class, whose constructor fills the data and whose accessor is inlined into the loop.
#include "corpus.h"

#include <vector>

class Field
{
    std::vector<double> values;

  public:
    explicit Field(size_t size)
    {
        values.resize(size, 1); // SITE, FAULT
    }
    void blend(size_t i, const Field &other)
    {
        values[i] = 0.5 * (values[i] + other.values[i]);
    }
};

int main()
{
    const size_t size = 1 << 21;
    Field pressure(size); // INSTANCE
    Field density(size);  // INSTANCE
    while (has_time()) {
#pragma omp parallel for schedule(static)
        for (size_t i = 0; i < size; i++)
            pressure.blend(i, density); // LOOP
        keep(&pressure);
    }
}
