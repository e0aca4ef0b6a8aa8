#include "advise/waiting.h"

static double shortfall(uint64_t work, uint64_t if_all_were_busiest)
{
    return if_all_were_busiest ? 1 - nt_fraction(work, if_all_were_busiest) : 0;
}

struct nt_waiting nt_waiting_of(const struct nt_study *study)
{
    const struct nt_catalog *catalog = study->catalog;
    uint64_t ranks = 0, rank_work = 0, busiest_rank = 0, team_work = 0, team_room = 0;
    for (uint32_t row = 0; row < catalog->processes.count; row++) {
        const struct nt_process_study *process = &study->processes[row];
        if (catalog->processes.items[row].auxiliary)
            continue;
        ranks++;
        rank_work += process->work;
        busiest_rank = NT_MAX(busiest_rank, process->work);
        uint64_t members = 0, busiest = 0;
        for (uint32_t thread = process->first_thread; thread < process->end_thread; thread++) {
            if (catalog->threads.items[thread].kind == NT_THREAD_OTHER)
                continue;
            members++;
            team_work += study->threads[thread].work;
            busiest = NT_MAX(busiest, study->threads[thread].work);
        }
        team_room += members * busiest;
    }
    return (struct nt_waiting){
        .mpi = nt_fraction(study->total.mpi, study->total.time),
        .openmp = nt_fraction(study->total.openmp, study->total.time),
        .rank_imbalance = shortfall(rank_work, ranks * busiest_rank),
        .thread_imbalance = shortfall(team_work, team_room),
    };
}
