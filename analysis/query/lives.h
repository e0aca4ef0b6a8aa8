/**
 * The touches of one process, divided into lives. A life is one filling of a block with pages: the same block
 * has a new one when it is freed and faulted in again. A life tells who touched the pages that were not
 * sampled.
 */
#ifndef NT_QUERY_LIVES_H
#define NT_QUERY_LIVES_H

#include "base/vec.h"
#include "query/schedule.h"

/** A block; or, for data in blocks too small to have touches of their own, an area. Compared as bytes. */
struct nt_life_extent {
    uint64_t address;
    uint64_t size;
    uint32_t object;
    uint32_t is_area;
};

struct nt_touch {
    uint64_t time;
    uint64_t address;
    uint32_t pages;  /**< That it stands for. */
    uint32_t extent; /**< An id of the caller's. */
    uint32_t life;
    uint32_t thread; /**< Its index in the process. */
    uint8_t page_shift;
    bool estimated;
    bool in_team;   /**< Within a parallel region. */
    bool is_clue;   /**< It says something of its neighbours, unlike the allocator's touch of a header. */
    bool lost_race; /**< Another thread was faulting the same page in. */
};

struct nt_life {
    struct nt_life_extent extent;
    uint32_t extent_id;
    uint32_t touchers;
    bool serial; /**< One thread filled the block, and not just its part of it. */
    uint64_t start;
    size_t first_clue, clue_count;
    struct nt_schedule schedule;
};

/** A zeroed one is empty. */
struct nt_lives {
    NT_VEC(struct nt_life) all;    /**< By extent, then by start. */
    NT_VEC(struct nt_touch) clues; /**< Life by life, and by address within each. */
};

/**
 * Adds the lives of one extent, whose id must exceed those before. Sets `life` and `lost_race` in its
 * @p touches, which are in time order. Unless @p divide is set, they make one life.
 */
void nt_lives_add(struct nt_lives *lives, const struct nt_life_extent *extent, struct nt_touch *touches,
                  size_t count, uint32_t team_size, bool divide);
void nt_lives_free(struct nt_lives *lives);

/** The extent's last life that began by @p time, or else its first. NULL if it has none. */
const struct nt_life *nt_lives_find(const struct nt_lives *lives, uint32_t extent, uint64_t time);

enum nt_evidence {
    NT_EVIDENCE_NONE,
    NT_EVIDENCE_PATTERN, /**< No touch stands for the page, but those of its block leave little doubt. */
    NT_EVIDENCE_NEAR,    /**< Thinned touches nearby stand for the page. */
    NT_EVIDENCE_EXACT    /**< The page's own touch. */
};

/** Who placed a page. */
struct nt_claim {
    enum nt_evidence evidence;
    uint32_t thread; /**< Its index in the process. */
    uint64_t time;
    const struct nt_life *life;
};

/** What the touches of other pages in @p life, which may be NULL, say of the page at @p address. */
struct nt_claim nt_life_infer(const struct nt_lives *lives, const struct nt_life *life, uint64_t address);

static inline uint64_t nt_touch_page(const struct nt_touch *touch)
{
    return touch->address >> touch->page_shift << touch->page_shift;
}

#endif
