/* Each case is a function in assembly that is never run. Label 1 marks the culprit, 2 the interrupt. */
#include "base/compiler.h"
#include "decode/blame.h"
#include "support/process_image.h"
#include "support/unit.h"

#include <unistd.h>

struct marks {
    int32_t culprit;
    int32_t interrupt;
};

#define CODE(name, text)                                                                              \
    __asm__(".pushsection .text\n.intel_syntax noprefix\n" #name "_start: .cfi_startproc\n"           \
            "nop\n" text "\nret\n.cfi_endproc\n.att_syntax\n.p2align 2\n" #name ": .long 1b - " #name \
            ", 2b - " #name "\n.popsection");                                                         \
    extern const struct marks name __attribute__((visibility("hidden")))

enum {
    FLAGS = 0x202,
    CARRY = 1 << 0,
    ZERO = 1 << 6,
    SIGN = 1 << 7,
    DOWNWARDS = 1 << 10,
};

/** The value that register @p number has in every case, unless the case changes it. */
#define R(number) (UINT64_C(0x10000000000) + UINT64_C(0x1000000) * (number))

static struct nt_registers sample_at(const struct marks *code)
{
    struct nt_registers registers = {.ip = (uint64_t)code + (uint64_t)code->interrupt, .flags = FLAGS};
    for (unsigned number = 0; number < NT_REGISTER_COUNT; number++)
        registers.general[number] = R(number);
    registers.general[NT_RCX] = 5;
    return registers;
}

static struct nt_blame blame_with(const struct nt_registers *registers,
                                  void (*method)(struct nt_blamer *, const struct nt_registers *,
                                                 struct nt_blame *))
{
    const struct nt_process_image image = nt_test_image_of(getpid());
    struct nt_blamer *blamer = nt_blamer_create(&image);
    struct nt_blame fresh, cached;
    method(blamer, registers, &fresh);
    method(blamer, registers, &cached);
    CU_ASSERT(fresh.ip == cached.ip && fresh.address == cached.address);
    nt_blamer_destroy(blamer);
    return fresh;
}

static struct nt_blame stall(struct nt_registers registers)
{
    return blame_with(&registers, nt_blamer_blame_stall);
}

static struct nt_blame stall_at(const struct marks *code)
{
    return stall(sample_at(code));
}

static struct nt_blame stall_with_flags(const struct marks *code, uint64_t flags)
{
    struct nt_registers registers = sample_at(code);
    registers.flags |= flags;
    return stall(registers);
}

static bool names_culprit(struct nt_blame blame, const struct marks *code)
{
    return blame.ip == (uint64_t)code + (uint64_t)code->culprit;
}

static bool is_exact(struct nt_blame blame, uint64_t address)
{
    return blame.addressed && !blame.inferred && !blame.base_only && blame.address == address;
}

static bool is_inferred(struct nt_blame blame, uint64_t address)
{
    return blame.addressed && blame.inferred && !blame.base_only && blame.address == address;
}

static bool is_base(struct nt_blame blame, uint64_t address)
{
    return blame.addressed && blame.inferred && blame.base_only && blame.address == address;
}

static bool is_no_access(struct nt_blame blame)
{
    return !blame.addressed && !blame.load && !blame.store;
}

CODE(indexed_load, "1: movsd xmm0, [rdi + rcx*8 - 16]; 2: mulsd xmm0, [rsi]");
CODE(vector_store, "1: vmovupd [r9 + 128], zmm3; 2:");
CODE(broadcast, "1: vaddpd zmm0, zmm1, qword ptr [r9 + 64]{1to8}; 2:");
CODE(masked_load, "1: vmovupd zmm0{k1}, [rsi]; 2:");
CODE(narrow_address, "1: mov edx, [eax + 4]; 2:");
CODE(global_load, "1: mov rax, [rip + 1b]; 2:");
CODE(thread_local_load, "1: mov rdx, fs:[rcx - 64]; 2:");
CODE(gs_load, "1: mov rdx, gs:[rsi]; 2:");

static void operands_of_every_form_give_their_address(void)
{
    struct nt_blame blame = stall_at(&indexed_load);
    CU_ASSERT(is_exact(blame, R(NT_RDI) + 24) && names_culprit(blame, &indexed_load));
    CU_ASSERT(blame.load && !blame.store && blame.size == 8 && !blame.dependent && !blame.atomic);
    blame = stall_at(&vector_store);
    CU_ASSERT(is_exact(blame, R(NT_R9) + 128) && blame.store && !blame.load && blame.size == 64);
    CU_ASSERT(is_exact(stall_at(&broadcast), R(NT_R9) + 64));
    CU_ASSERT(is_inferred(stall_at(&masked_load), R(NT_RSI)));
    CU_ASSERT(is_exact(stall_at(&narrow_address), 4));
    blame = stall_at(&global_load);
    CU_ASSERT(is_exact(blame, blame.ip));
    CU_ASSERT(!stall_at(&gs_load).addressed);

    struct nt_registers registers = sample_at(&thread_local_load);
    CU_ASSERT(stall(registers).load && !stall(registers).addressed);
    registers.fs_base = 0x7000000;
    CU_ASSERT(is_exact(stall(registers), 0x7000000 + 5 - 64));
}

CODE(address_arithmetic, "1: lea rax, [rdi + 8]; 2: mov rax, [rsi]");
CODE(wide_nop, "1: nop dword ptr [rax + rax]; 2:");
CODE(prefetch, "1: prefetcht0 [rdi]; 2:");
CODE(after_call, "call [rax]; 1: 2: mov rax, [rsi]");

static void some_instructions_only_look_like_accesses(void)
{
    const struct marks *const cases[] = {&address_arithmetic, &wide_nop, &prefetch, &after_call};
    for (size_t i = 0; i < NT_COUNT_OF(cases); i++)
        CU_ASSERT(is_no_access(stall_at(cases[i])) && names_culprit(stall_at(cases[i]), cases[i]));
}

CODE(pushing, "1: push rbx; 2:");
CODE(popping, "1: pop rbx; 2:");
CODE(leaving, "1: leave; 2:");
CODE(pushing_a_slot, "1: push [rsp + 16]; 2:");
CODE(one_string_store, "1: stosq; 2:");
CODE(within_fill, "mov rax, [rbx]; 1: 2: rep stosb");
CODE(after_fill, "1: rep stosd; 2:");
CODE(within_copy, "1: 2: rep movsb");

static void an_instructions_own_step_is_undone(void)
{
    CU_ASSERT(is_exact(stall_at(&pushing), R(NT_RSP)));
    CU_ASSERT(is_exact(stall_at(&popping), R(NT_RSP) - 8));
    CU_ASSERT(is_exact(stall_at(&leaving), R(NT_RSP) - 8));
    CU_ASSERT(is_inferred(stall_at(&pushing_a_slot), R(NT_RSP) + 24));
    CU_ASSERT(is_exact(stall_at(&one_string_store), R(NT_RDI) - 8));
    CU_ASSERT(!stall_with_flags(&one_string_store, DOWNWARDS).addressed);
    CU_ASSERT(is_inferred(stall_at(&after_fill), R(NT_RDI) - 4));
}

static void a_repeat_in_progress_is_itself_the_culprit(void)
{
    struct nt_registers registers = sample_at(&within_fill);
    CU_ASSERT(is_exact(stall(registers), R(NT_RDI)) && names_culprit(stall(registers), &within_fill));
    registers.general[NT_RCX] = 0;
    CU_ASSERT(is_exact(stall(registers), R(NT_RBX)));

    unsigned sources = 0, destinations = 0;
    registers = sample_at(&within_copy);
    for (uint64_t left = 1; left <= 100; left++) {
        registers.general[NT_RCX] = left * 4096;
        const struct nt_blame blame = stall(registers);
        sources += is_exact(blame, R(NT_RSI)) && blame.load;
        destinations += is_exact(blame, R(NT_RDI)) && blame.store;
    }
    CU_ASSERT(sources + destinations == 100 && sources > 30 && destinations > 30);

    registers.general[NT_RSI] += 100;
    for (registers.general[NT_RCX] = 1; registers.general[NT_RCX] < 10; registers.general[NT_RCX]++)
        CU_ASSERT(is_exact(stall(registers), R(NT_RDI)));
}

CODE(fused_fall_through, "1: cmp [rdi], rax; jl 3f; 2: nop; 3:");
CODE(fused_taken, "1: cmp [rdi], rax; jb 2f; ret; .p2align 4; 2:");
CODE(join, "test eax, eax; jz 2f; 1: mov rdx, [rdi]; 2:");
CODE(join_of_twins, "jz 3f; 1: cmp [rdi], rax; jnz 2f; ret; 3: mov rdx, [rdi]; 2:");
CODE(loop_head, "xor eax, eax; 2: add rdi, 8; 1: cmp [rdi], rsi; jne 2b");
CODE(loop_head_after_load, "mov rax, [rbx]; 2: add rdi, 8; 1: cmp [rdi], rsi; jne 2b");
CODE(loop_entered_midway, "jmp 2f; 1: mov rax, [rsi]; 2: test rax, rax; jnz 1b");

static void flags_choose_among_predecessors_or_nothing_is_guessed(void)
{
    struct nt_blame blame = stall_at(&fused_fall_through);
    CU_ASSERT(is_exact(blame, R(NT_RDI)) && names_culprit(blame, &fused_fall_through));
    CU_ASSERT(is_no_access(stall_with_flags(&fused_fall_through, SIGN)));
    CU_ASSERT(is_exact(stall_with_flags(&fused_taken, CARRY), R(NT_RDI)));

    CU_ASSERT(is_exact(stall_at(&join), R(NT_RDI)));
    blame = stall_with_flags(&join, ZERO);
    CU_ASSERT(is_no_access(blame) && blame.ip == sample_at(&join).ip);
    CU_ASSERT(is_inferred(stall_at(&join_of_twins), R(NT_RDI)));

    CU_ASSERT(is_inferred(stall_at(&loop_head), R(NT_RDI)));
    CU_ASSERT(is_no_access(stall_with_flags(&loop_head, ZERO)));
    CU_ASSERT(is_no_access(stall_at(&loop_head_after_load)));
    CU_ASSERT(is_inferred(stall_at(&loop_entered_midway), R(NT_RSI)));
}

CODE(recomputed, "lea rax, [rbx + rcx*8]; add rcx, 2; 1: mov rax, [rax + 4]; 2:");
CODE(copied, "mov rdx, rax; 1: mov rax, [rax]; 2:");
CODE(hashed, "mov eax, ecx; imul eax, eax, 7; shr eax, 1; and eax, 15; 1: mov eax, [rdi + rax*4]; 2:");
CODE(list_walk, "1: mov rax, [rax + 8]; 2: test rax, rax; jnz 1b");
CODE(unrolled_walk, "3: mov rax, [rax]; 1: mov rax, [rax]; 2: mov rax, [rax]; dec rdx; jnz 3b");
CODE(index_walk, "3: movsxd rcx, ecx; 1: mov ecx, [rdi + rcx*4 - 4]; 2: dec rdx; jnz 3b");
CODE(tree_walk, "3: xor ecx, ecx; cmp [rax + 16], rsi; setl cl; 1: mov rax, [rax + rcx*8]; 2: jmp 3b");
CODE(walk_in_memory, "3: mov rax, [rdx]; 1: mov rax, [rax + 8]; 2: mov [rdx], rax; add rdx, 8; jmp 3b");
CODE(double_indirection, "3: mov rax, [rdx]; 1: mov rax, [rax]; 2: add rdx, 8; jmp 3b");

static void overwritten_registers_are_recomputed_or_run_forward(void)
{
    CU_ASSERT(is_inferred(stall_at(&recomputed), R(NT_RBX) + 28));
    CU_ASSERT(is_inferred(stall_at(&copied), R(NT_RDX)));
    CU_ASSERT(is_inferred(stall_at(&hashed), R(NT_RDI) + 4));
    CU_ASSERT(is_inferred(stall_at(&list_walk), R(NT_RAX) + 8));
    CU_ASSERT(is_inferred(stall_at(&unrolled_walk), R(NT_RAX)));
    CU_ASSERT(is_inferred(stall_at(&index_walk), R(NT_RDI) + 16));
    CU_ASSERT(is_inferred(stall_at(&tree_walk), R(NT_RAX) + 40));
    CU_ASSERT(is_inferred(stall_at(&walk_in_memory), R(NT_RAX) + 8));

    /* What was loaded here need not point into the same data. */
    CU_ASSERT(stall_at(&double_indirection).load && !stall_at(&double_indirection).addressed);
    struct nt_registers end_of_list = sample_at(&list_walk);
    end_of_list.general[NT_RAX] = 0;
    CU_ASSERT(!stall(end_of_list).addressed);
}

CODE(gather, "1: vgatherdpd ymm0, [rdi + xmm1*8], ymm2; 2:");
CODE(scatter, "1: vscatterqpd [rdi + zmm1*8 - 8]{k1}, zmm0; 2:");
CODE(gather_of_pointers, "1: vgatherqpd ymm0, [ymm1*1], ymm2; 2:");
CODE(lost_index, "movsxd rax, dword ptr [rsi]; 1: mov rax, [rdi + rax*8]; 2:");
CODE(lost_offset, "mov rax, [rsi]; 1: mov rax, [rax + rdi]; 2:");
CODE(lost_pointer, "mov rax, [rsi]; 1: mov rax, [rax + rcx*8 + 0x100000]; 2:");

static void without_the_index_the_base_names_the_array(void)
{
    CU_ASSERT(is_base(stall_at(&gather), R(NT_RDI) + 8));
    CU_ASSERT(is_base(stall_at(&scatter), R(NT_RDI) + 8) && stall_at(&scatter).store);
    CU_ASSERT(!stall_at(&gather_of_pointers).addressed);
    CU_ASSERT(is_base(stall_at(&lost_index), R(NT_RDI) + 8));
    CU_ASSERT(is_base(stall_at(&lost_offset), R(NT_RDI) + 1));
    CU_ASSERT(!stall_at(&lost_pointer).addressed);
}

CODE(from_slot,
     "push rbp; mov rbp, rsp; .cfi_def_cfa rbp, 16; mov rax, [rbp - 8]; add rax, rcx; 1: mov eax, [rax]; 2:");
CODE(from_data_at_rbp, "mov rax, [rbp - 8]; add rax, rcx; 1: mov eax, [rax]; 2:");
CODE(from_global, "mov rax, [rip + 3f]; 1: mov eax, [rax + rcx]; 2: ret; 3: .quad 0x9090909090; nop");
CODE(its_caller, "call from_slot_start; 1: 2:");
CODE(another_caller, "call from_global_start; 1: 2:");

static void variables_are_read_only_from_globals_and_live_frames(void)
{
    volatile uint64_t frame[3] = {0x5000000, 0, sample_at(&its_caller).ip};
    struct nt_registers registers = sample_at(&from_slot);
    registers.general[NT_RSP] = registers.general[NT_RBP] = (uint64_t)&frame[1];
    CU_ASSERT(is_inferred(stall(registers), 0x5000005));

    struct nt_registers frameless = registers;
    frameless.ip = sample_at(&from_data_at_rbp).ip;
    CU_ASSERT(!stall(frameless).addressed);

    frame[2] = sample_at(&another_caller).ip;
    CU_ASSERT(!stall(registers).addressed);
    CU_ASSERT(is_inferred(stall_at(&from_global), 0x9090909095));
}

CODE(locked, "1: lock add [rdi], rax; 2:");
CODE(exchange, "1: xchg [rdi], rax; 2:");
CODE(update, "1: mov rax, [rdi + rcx*8]; 2: inc rax; inc rcx; mov [rdi + rcx*8 - 8], rax");
CODE(shift, "1: mov rax, [rdi + rcx*8]; 2: inc rcx; mov [rdi + rcx*8], rax");
CODE(indirect_stream, "3: mov eax, [rsi + rcx*4]; 1: addsd xmm0, [rdi + rax*8]; 2: inc rcx; jmp 3b");
CODE(reloaded_base, "3: mov rax, [rsi]; 1: addsd xmm0, [rax + rcx*8]; 2: inc rcx; jmp 3b");

static void accesses_are_told_apart_by_their_surroundings(void)
{
    const struct nt_blame blame = stall_at(&locked);
    CU_ASSERT(blame.atomic && blame.load && blame.store && stall_at(&exchange).atomic);
    CU_ASSERT(stall_at(&update).then_store && !stall_at(&shift).then_store);
    CU_ASSERT(stall_at(&list_walk).dependent && stall_at(&walk_in_memory).dependent);
    CU_ASSERT(stall_at(&indirect_stream).dependent && !stall_at(&reloaded_base).dependent);
}

CODE(faulting_load, "mov rdx, [rsi]; 1: 2: mov rax, [rax]");
CODE(faulting_push, "1: 2: push rax");

static void a_fault_is_the_interrupted_instructions_own(void)
{
    struct nt_registers registers = sample_at(&faulting_load);
    const struct nt_blame blame = blame_with(&registers, nt_blamer_blame_fault);
    CU_ASSERT(is_exact(blame, R(NT_RAX)) && names_culprit(blame, &faulting_load));
    registers = sample_at(&faulting_push);
    CU_ASSERT(is_exact(blame_with(&registers, nt_blamer_blame_fault), R(NT_RSP) - 8));
}

CODE(before_gap, "1: 2:");
__asm__(".pushsection .text\n.fill 16, 1, 0x90\n1: mov (%rsi), %rax\n2: ret\n"
        ".p2align 2\nwithout_entry: .long 1b - without_entry, 2b - without_entry\n.popsection");
extern const struct marks without_entry __attribute__((visibility("hidden")));
CODE(after_gap, "1: 2:");

static void code_without_frame_information_is_never_called_exact(void)
{
    CU_ASSERT(is_inferred(stall_at(&without_entry), R(NT_RSI)));
    static const uint8_t generated[] = {0x48, 0x8b, 0x06, 0xc3};
    const uint64_t nowhere[] = {0, 4096, (uint64_t)generated + 3, 0xffffffffff600000, UINT64_MAX};
    for (size_t i = 0; i < NT_COUNT_OF(nowhere); i++) {
        const struct nt_blame blame = stall((struct nt_registers){.ip = nowhere[i]});
        CU_ASSERT(is_no_access(blame) && blame.ip == nowhere[i]);
    }
}

NT_TEST_MAIN(NT_TEST(operands_of_every_form_give_their_address),
             NT_TEST(some_instructions_only_look_like_accesses), NT_TEST(an_instructions_own_step_is_undone),
             NT_TEST(a_repeat_in_progress_is_itself_the_culprit),
             NT_TEST(flags_choose_among_predecessors_or_nothing_is_guessed),
             NT_TEST(overwritten_registers_are_recomputed_or_run_forward),
             NT_TEST(without_the_index_the_base_names_the_array),
             NT_TEST(variables_are_read_only_from_globals_and_live_frames),
             NT_TEST(accesses_are_told_apart_by_their_surroundings),
             NT_TEST(a_fault_is_the_interrupted_instructions_own),
             NT_TEST(code_without_frame_information_is_never_called_exact))
