#include "decode/spe.h"

#include "base/compiler.h"

enum field {
    PC,
    VIRTUAL_ADDRESS,
    PHYSICAL_ADDRESS,
    TOTAL_LATENCY,
    LOAD_OR_STORE,
    EVENTS,
    SOURCE,
    CONTEXT,
    UNUSED,    /**< A packet that tells nothing about memory. */
    UNDEFINED, /**< No packet has this header. */
};
_Static_assert((int)UNUSED == NT_SPE_FIELDS, "the decoder has room for each field");

enum {
    HEADER_PADDING = 0x00,
    HEADER_END = 0x01,
    HEADER_TIMESTAMP = 0x71,

    EVENT_RETIRED = 1 << 1,
    EVENT_L1_ACCESS = 1 << 2,
    EVENT_L1_REFILL = 1 << 3,
    EVENT_TLB_WALK = 1 << 5,
    EVENT_LAST_LEVEL_ACCESS = 1 << 8,
    EVENT_LAST_LEVEL_MISS = 1 << 9,
    EVENT_REMOTE = 1 << 10,
};

#define TOP_BYTE (UINT64_C(0xff) << 56)

/** A value of the data source packet. A table ends with a row of zeros. */
struct source {
    unsigned value;
    struct nt_data_source meaning;
};

static const struct source arm_sources[] = {
    {0, {NT_LEVEL_L1, 0}},
    {8, {NT_LEVEL_L2, 0}},
    {9, {NT_LEVEL_L2, 0}},                      /* Of a peer core */
    {10, {NT_LEVEL_L3, 0}},                     /* The local cluster */
    {11, {NT_LEVEL_L3, 0}},                     /* The system cache */
    {12, {NT_LEVEL_L3, 0}},                     /* A peer cluster */
    {13, {NT_LEVEL_UNKNOWN, NT_ACCESS_REMOTE}}, /* Another chip */
    {14, {NT_LEVEL_LOCAL_DRAM, 0}},
    {0},
};

static const struct source ampere_sources[] = {
    {0, {NT_LEVEL_LOCAL_CACHE, 0}},
    {3, {NT_LEVEL_L3, 0}},
    {5, {NT_LEVEL_REMOTE_CACHE, NT_ACCESS_REMOTE}},
    {7, {NT_LEVEL_LOCAL_DRAM, 0}},
    {8, {NT_LEVEL_L1, 0}},
    {9, {NT_LEVEL_L2, 0}},
    {0},
};

/** NULL for a CPU whose encoding is not known. */
static const struct source *sources_of(uint32_t midr)
{
    static const struct {
        unsigned implementer, part;
        const struct source *sources;
    } cpus[] = {
        {0x41, 0xd0c, arm_sources},    /* Neoverse N1 */
        {0x41, 0xd49, arm_sources},    /* Neoverse N2 */
        {0x41, 0xd40, arm_sources},    /* Neoverse V1 */
        {0x41, 0xd4f, arm_sources},    /* Neoverse V2 */
        {0xc0, 0xac4, ampere_sources}, /* AmpereOne */
    };
    for (size_t i = 0; i < NT_COUNT_OF(cpus); i++)
        if (cpus[i].implementer == midr >> 24 && cpus[i].part == (midr >> 4 & 0xfff))
            return cpus[i].sources;
    return NULL;
}

static bool has(const struct nt_spe_decoder *decoder, enum field field)
{
    return decoder->present >> field & 1;
}

static enum nt_level level_by_events(uint64_t events)
{
    if (events & EVENT_LAST_LEVEL_MISS)
        return NT_LEVEL_BEYOND_L3;
    if (events & EVENT_LAST_LEVEL_ACCESS)
        return NT_LEVEL_L3;
    if (events & EVENT_L1_REFILL)
        return NT_LEVEL_BEYOND_L1;
    return events & EVENT_L1_ACCESS ? NT_LEVEL_L1 : NT_LEVEL_UNKNOWN;
}

static struct nt_data_source level_of(const struct nt_spe_decoder *decoder, bool store)
{
    const struct source *source = sources_of(decoder->midr);
    if (source && store) /* These CPUs do not follow a store to its line. */
        return (struct nt_data_source){NT_LEVEL_UNKNOWN, 0};
    for (; source && has(decoder, SOURCE) && (source->meaning.level || source->meaning.flags); source++)
        if (source->value == decoder->fields[SOURCE])
            return source->meaning;
    return (struct nt_data_source){level_by_events(decoder->fields[EVENTS]), 0};
}

static struct nt_data_source source_of(const struct nt_spe_decoder *decoder)
{
    const uint64_t operation = decoder->fields[LOAD_OR_STORE], events = decoder->fields[EVENTS];
    const bool store = operation & 1, atomic = (operation & 0xe2) == 2;
    struct nt_data_source source = level_of(decoder, store);
    source.flags |= (store ? NT_ACCESS_STORE : NT_ACCESS_LOAD) | (atomic ? NT_ACCESS_ATOMIC : 0) |
                    (events & EVENT_TLB_WALK ? NT_ACCESS_TLB_MISS : 0) |
                    (events & EVENT_REMOTE ? NT_ACCESS_REMOTE : 0);
    if (source.level == NT_LEVEL_LOCAL_DRAM && (events & EVENT_REMOTE))
        source.level = NT_LEVEL_REMOTE_DRAM;
    return source;
}

static struct nt_spe_access access_of(const struct nt_spe_decoder *decoder, uint64_t timestamp)
{
    const uint64_t *fields = decoder->fields;
    const bool privileged = fields[PC] >> 61 & 3, kernel_data = (fields[VIRTUAL_ADDRESS] >> 52 & 0xf) == 0xf;
    return (struct nt_spe_access){
        .sample = {.ip = (fields[PC] & ~TOP_BYTE) | (privileged ? TOP_BYTE : 0),
                   .address = (fields[VIRTUAL_ADDRESS] & ~TOP_BYTE) | (kernel_data ? TOP_BYTE : 0),
                   .physical_address = fields[PHYSICAL_ADDRESS] & ~TOP_BYTE,
                   .latency = (uint32_t)fields[TOTAL_LATENCY],
                   .source = source_of(decoder)},
        .privileged = privileged,
        .has_context = has(decoder, CONTEXT),
        .context = (uint32_t)fields[CONTEXT],
        .timestamp = timestamp,
    };
}

static void forget_record(struct nt_spe_decoder *decoder)
{
    memset(decoder->fields, 0, sizeof decoder->fields);
    decoder->present = 0;
    decoder->spoilt = false;
}

static bool end_record(struct nt_spe_decoder *decoder, uint64_t timestamp, struct nt_spe_access *access)
{
    const bool whole = has(decoder, PC) && !decoder->spoilt;
    const bool retired = !has(decoder, EVENTS) || (decoder->fields[EVENTS] & EVENT_RETIRED);
    const bool wanted = whole && retired && has(decoder, LOAD_OR_STORE);
    if (wanted)
        *access = access_of(decoder, timestamp);
    else if (whole)
        decoder->others++;
    else if (decoder->present || decoder->spoilt)
        decoder->damaged++;
    forget_record(decoder);
    return wanted;
}

static bool is_prefix(unsigned header)
{
    return (header & 0xfc) == 0x20;
}

/** @p high_index is what a prefix adds to the index of an address or counter. */
static enum field field_of(unsigned header, unsigned high_index)
{
    const unsigned index = high_index << 3 | (header & 7);
    if ((header & 0xf8) == 0xb0)
        return index == 0 ? PC : index == 2 ? VIRTUAL_ADDRESS : index == 3 ? PHYSICAL_ADDRESS : UNUSED;
    if ((header & 0xf8) == 0x98)
        return index == 0 ? TOTAL_LATENCY : UNUSED;
    if ((header & 0xfc) == 0x48)
        return (header & 3) == 1 ? LOAD_OR_STORE : UNUSED;
    if ((header & 0xfc) == 0x64)
        return CONTEXT;
    if ((header & 0xcf) == 0x42)
        return EVENTS;
    if ((header & 0xcf) == 0x43)
        return SOURCE;
    return header == HEADER_TIMESTAMP ? UNUSED : UNDEFINED;
}

static void set_field(struct nt_spe_decoder *decoder, enum field field, uint64_t value)
{
    /* A second PC: the record before lost its end, and packets of both may be mixed. */
    decoder->spoilt |= field == PC && has(decoder, PC);
    decoder->fields[field] = value;
    decoder->present |= 1U << field;
}

/** Acts on the packet if its last byte has come. True if that ended an access. */
static bool try_packet(struct nt_spe_decoder *decoder, struct nt_spe_access *access)
{
    const unsigned char *packet = decoder->packet;
    const unsigned header_size = is_prefix(packet[0]) ? 2 : 1;
    if (decoder->packet_size < header_size)
        return false;
    const unsigned header = packet[header_size - 1], prefix = header_size == 2 ? packet[0] & 3 : 0;
    const enum field field = field_of(header, prefix);
    const unsigned payload_size = field == UNDEFINED ? 0 : 1U << (header >> 4 & 3);
    if (decoder->packet_size < header_size + payload_size)
        return false;
    decoder->packet_size = 0;
    uint64_t payload = 0;
    memcpy(&payload, packet + header_size, payload_size);

    if (header == HEADER_END || header == HEADER_TIMESTAMP)
        return end_record(decoder, payload, access);
    if (header == HEADER_PADDING && header_size == 2)
        decoder->to_skip = (unsigned)-decoder->position & ((2U << prefix) - 1);
    else if (field < UNUSED)
        set_field(decoder, field, payload);
    else if (field == UNDEFINED && header != HEADER_PADDING)
        decoder->spoilt = true;
    return false;
}

bool nt_spe_next(struct nt_spe_decoder *decoder, struct nt_cursor *bytes, struct nt_spe_access *access)
{
    while (bytes->left > 0) {
        const unsigned char byte = (unsigned char)nt_cursor_number(bytes, 1);
        decoder->position++;
        if (decoder->to_skip > 0) {
            decoder->to_skip--;
            continue;
        }
        decoder->packet[decoder->packet_size++] = byte;
        if (try_packet(decoder, access))
            return true;
    }
    return false;
}

void nt_spe_restart(struct nt_spe_decoder *decoder, uint64_t position)
{
    decoder->damaged += decoder->present || decoder->spoilt || decoder->packet_size;
    forget_record(decoder);
    decoder->packet_size = decoder->to_skip = 0;
    decoder->position = position;
}
