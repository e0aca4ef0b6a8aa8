/** The packets of Arm's Statistical Profiling Extension. */
#ifndef NT_DECODE_SPE_H
#define NT_DECODE_SPE_H

#include "decode/byte_cursor.h"
#include "decode/data_source.h"

/** A load or store that retired. */
struct nt_spe_access {
    struct nt_hardware_sample sample;
    bool privileged;
    bool has_context;
    uint32_t context;   /**< On Linux, the thread id. */
    uint64_t timestamp; /**< Ticks of the generic timer; 0 if there is none. */
};

enum {
    NT_SPE_FIELDS = 8,
    NT_SPE_LONGEST_PACKET = 10
};

/** The state of one stream. Start with zeros and the `midr`. */
struct nt_spe_decoder {
    uint32_t midr;    /**< Tells how the CPU encodes data sources; 0 if unknown. */
    uint64_t others;  /**< Records of other operations, and of speculative ones. */
    uint64_t damaged; /**< Records that were dropped as cut or unreadable. */
    /* The rest is the decoder's own. */
    uint64_t position;
    unsigned to_skip;
    unsigned char packet[NT_SPE_LONGEST_PACKET];
    unsigned packet_size;
    uint64_t fields[NT_SPE_FIELDS];
    unsigned present; /**< A bit per field. */
    bool spoilt;
};

/** Reads up to the end of the next access. False once @p bytes are used up, which may be anywhere. */
bool nt_spe_next(struct nt_spe_decoder *decoder, struct nt_cursor *bytes, struct nt_spe_access *access);

/** The stream ends or has a gap, and goes on at @p position. An unfinished record counts as damaged. */
void nt_spe_restart(struct nt_spe_decoder *decoder, uint64_t position);

#endif
