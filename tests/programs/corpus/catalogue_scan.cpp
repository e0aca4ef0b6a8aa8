// Each thread tries its own queries against every record of a catalogue.
#include "corpus.h"

#include <vector>

struct Record {
    double key;
    double payload[7];
};

const long records = 250000, queries = 16;

#ifdef REPAIRED
thread_local
#endif
    const std::vector<Record>
        catalogue(records); // SITE NOLINT(cert-err58-cpp)

int main()
{
    while (has_time()) {
#pragma omp parallel for schedule(static)
        for (long query = 0; query < queries; query++) {
            double score = 0;
            for (const Record &record : catalogue)
                score += double(query) * record.key; // FAULT
            keep(&score);
        }
    }
}
