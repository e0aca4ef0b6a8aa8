// Names that are far wider than a terminal, and one that would steer it.
#include <map>
#include <numatrace.h>
#include <string>
#include <vector>

namespace matrix_free_finite_element_operators
{

template <typename Number, typename Index> class DistributedBlockVectorWithGhostEntries
{
    std::vector<Number> locally_owned_and_ghost_coefficients = std::vector<Number>(5000000, 1);

  public:
    __attribute__((noinline)) void apply_inverse_mass_matrix_and_accumulate(const Index & /*index*/)
    {
#pragma omp parallel for
        for (size_t i = 0; i < locally_owned_and_ghost_coefficients.size(); i++)
            locally_owned_and_ghost_coefficients[i] *= 1.5;
    }
};

} // namespace matrix_free_finite_element_operators

int main()
{
    using namespace matrix_free_finite_element_operators;
    using Index = std::map<std::string, std::vector<std::pair<long, double>>>;
    numatrace_phase_begin("evil\033[2J\302\2332J\342\200\256\342\200\254");
    for (int step = 0; step < 8; step++)
        DistributedBlockVectorWithGhostEntries<double, Index>().apply_inverse_mass_matrix_and_accumulate({});
    numatrace_phase_end(nullptr);
}
