// SPDX-License-Identifier: GPL-2.0-only
/*
 * Converts a PERF_RECORD_SAMPLE to struct kc_sample, the format that kcollect's
 * kernel module writes (uapi/kcollect.h).
 */
#include "source/perf/sample.h"

/*
 * REGS_MASK selects the user registers that perf samples. indexes[] maps each
 * DWARF register number to that register's position in a sample.
 */
#if defined(__x86_64__)
#define REGS_MASK 0xff01ffULL
#define PC_INDEX 8
#define SP_INDEX 7
#define NATIVE_ABI KC_REGS_X86_64
#define COMPAT_ABI KC_REGS_I386
static const u8 indexes[] = { 0, 3,  2,	 1,  4,	 5,  6,	 7,
			      9, 10, 11, 12, 13, 14, 15, 16 };
#elif defined(__aarch64__)
#define REGS_MASK 0x1ffffffffULL
#define PC_INDEX 32
#define SP_INDEX 31
#define NATIVE_ABI KC_REGS_ARM64
#define COMPAT_ABI KC_REGS_ARM32
static const u8 indexes[] = { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10,
			      11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
			      22, 23, 24, 25, 26, 27, 28, 29, 30, 31 };
#else
#error "kcollect runs on x86-64 and arm64"
#endif

void kc_perf_attr_sample_stacks(struct perf_event_attr *attr, u32 stack_bytes)
{
	attr->sample_type |= PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
			     PERF_SAMPLE_STACK_USER;
	/*
	 * A precise (PEBS or IBS) event needs the user callchain, since only
	 * that has the pc at which the interrupt came; see add_registers().
	 */
	attr->exclude_callchain_user = !attr->precise_ip;
	attr->sample_regs_user = REGS_MASK;
	attr->sample_stack_user = stack_bytes / 8 * 8;
}

/*
 * Appends the kernel's part of the callchain to @out, and returns its number of
 * frames. If there is a user part, stores its first address in @user_pc.
 */
static u32 add_kernel_stack(struct kc_buffer *out, struct kc_reader *in,
			    u64 *user_pc)
{
	struct kc_section section = { .kind = KC_SECTION_KERNEL_STACK };
	size_t start = out->size;
	bool in_user = false;

	kc_buffer_extend(out, sizeof(section));
	for (u64 left = kc_read_u64(in); left && !in->failed; left--) {
		u64 pc = kc_read_u64(in);

		if (pc >= PERF_CONTEXT_MAX)
			in_user = pc == PERF_CONTEXT_USER;
		else if (in_user)
			*user_pc = *user_pc ?: pc;
		else if (pc)
			kc_buffer_add(out, &pc, sizeof(pc));
	}
	section.size = out->size - start;
	memcpy(out->bytes + start, &section, sizeof(section));
	return (section.size - sizeof(section)) / sizeof(u64);
}

/*
 * Appends the user registers to @out. Returns the user sp, or 0 if the sample
 * has no user registers.
 *
 * When PEBS or IBS has recorded a pc in user mode, perf gives the registers of
 * the later interrupt, but overwrites their pc with the recorded one. The
 * caller then takes the interrupt's pc from the user callchain, and passes it
 * as @pc; otherwise @pc is 0. If that interrupt came in the kernel, perf gives
 * the kernel's registers, and they are dropped.
 */
static u64 add_registers(struct kc_buffer *out, struct kc_reader *in, u64 pc)
{
	u64 abi = kc_read_u64(in), values[ARRAY_SIZE(indexes) + 1];
	struct kc_user_regs *regs;
	size_t size = sizeof(*regs) + ARRAY_SIZE(indexes) * sizeof(u64);

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(values); i++)
		values[i] = kc_read_u64(in);
	if (pc && values[SP_INDEX] >> 63)
		return 0;
	regs = kc_buffer_extend(out, size);
	*regs = (struct kc_user_regs){
		.header = { .size = size, .kind = KC_SECTION_USER_REGS },
		.abi = abi == PERF_SAMPLE_REGS_ABI_64 ? NATIVE_ABI : COMPAT_ABI,
		.count = ARRAY_SIZE(indexes),
		.pc = pc ?: values[PC_INDEX],
	};
	for (size_t i = 0; i < ARRAY_SIZE(indexes); i++)
		regs->reg[i] = values[indexes[i]];
	return values[SP_INDEX];
}

/*
 * Appends the user stack to @out, and returns the sample's flags. perf copies
 * up to the first page that is not present, so the stack counts as truncated
 * only if the copy fills all of its room in the record.
 */
static u16 add_stack(struct kc_buffer *out, struct kc_reader *in, u64 sp)
{
	u64 room = kc_read_u64(in);
	const u8 *bytes = kc_read_bytes(in, room);
	u64 copied = room ? min(kc_read_u64(in), room) : 0;
	struct kc_user_memory memory = {
		.header = { .size = sizeof(memory) + ALIGN(copied, 8),
			    .kind = KC_SECTION_USER_MEMORY },
		.address = sp,
		.length = copied,
	};

	kc_buffer_add(out, &memory, sizeof(memory));
	kc_buffer_add(out, bytes, copied);
	return copied == room ? KC_SAMPLE_STACK_CUT : 0;
}

static void add_precise(struct kc_buffer *out, u64 pc, bool in_kernel)
{
	struct kc_precise precise = {
		.header = { sizeof(precise), KC_SECTION_PRECISE,
			    in_kernel ? KC_PRECISE_KERNEL : 0 },
		.pc = pc,
	};

	kc_buffer_add(out, &precise, sizeof(precise));
}

const struct kc_record *
kc_perf_sample_convert(struct kc_buffer *out, struct kc_sample *head,
		       const struct kc_perf_sample *sample,
		       struct kc_perf_context context)
{
	struct kc_reader in = kc_reader_over(
		sample->rest, sample->header.size - sizeof(*sample));
	bool in_user = (sample->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) ==
		       PERF_RECORD_MISC_USER;
	u64 sp = 0, user_pc = 0;
	u32 kernel_depth;

	out->size = 0;
	kc_buffer_extend(out, sizeof(*head));
	if (context.is_precise)
		add_precise(out, sample->ip, !in_user);
	kernel_depth = add_kernel_stack(out, &in, &user_pc);
	if (!context.is_precise || !in_user) {
		if (!context.has_exited || !kernel_depth)
			sp = add_registers(out, &in, 0);
	} else if (user_pc && !kernel_depth) {
		sp = add_registers(out, &in, user_pc);
	}
	head->header = (struct kc_record){ .type = KC_RECORD_SAMPLE,
					   .time = sample->time };
	head->header.flags = sp ? add_stack(out, &in, sp) : KC_SAMPLE_NO_USER;
	if (kernel_depth >= context.max_kernel_depth)
		head->header.flags |= KC_SAMPLE_KERNEL_CUT;
	head->pid = sample->pid;
	head->tid = sample->tid;
	head->cpu = sample->cpu;
	head->fixed_size = sizeof(*head);
	head->context = kernel_depth ? KC_CONTEXT_KERNEL : KC_CONTEXT_USER;
	memcpy(out->bytes, head, sizeof(*head));
	return kc_record_seal(out);
}
