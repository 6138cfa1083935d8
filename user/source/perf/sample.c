// SPDX-License-Identifier: GPL-2.0-only
/*
 * Converts a PERF_RECORD_SAMPLE to struct kc_sample, the format that kcollect's
 * kernel module writes (uapi/kcollect.h).
 */
#include "source/perf/sample.h"

#include "record/sample.h"

/* The registers that are sampled live: the pc, and those of DWARF. */
#ifdef __x86_64__
#define REGS_MASK 0xff01ffULL
#else
#define REGS_MASK 0x1ffffffffULL
#endif

/* An architecture's registers, by perf's numbers for them. */
struct machine {
	u8 pc, sp;
	u8 count;
	enum kc_regs_abi narrow_abi; /* that of a 32-bit process */
	/* perf's number for each DWARF number; NULL if they are the same. */
	const u8 *numbers;
};

static const u8 x86_numbers[] = { 0,  3,  2,  1,  4,  5,  6,  7,
				  16, 17, 18, 19, 20, 21, 22, 23 };
static const struct machine machines[] = {
	[KC_REGS_X86_64] = { 8, 7, 16, KC_REGS_I386, x86_numbers },
	[KC_REGS_I386] = { 8, 7, 16, KC_REGS_I386, x86_numbers },
	[KC_REGS_ARM64] = { 32, 31, 32, KC_REGS_ARM32, NULL },
	[KC_REGS_ARM32] = { 15, 13, 32, KC_REGS_ARM32, NULL },
};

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
 * Takes the next address out of @chain that belongs to the context @wanted,
 * such as PERF_CONTEXT_USER. Returns 0 after the last. *@context is the context
 * that the chain has reached.
 */
static u64 next_address(struct kc_reader *chain, u64 *context, u64 wanted)
{
	while (chain->left) {
		u64 pc = kc_read_u64(chain);

		if (pc >= PERF_CONTEXT_MAX)
			*context = pc;
		else if (pc && *context == wanted)
			return pc;
	}
	return 0;
}

static u64 first_address(const struct kc_perf_fields *sample, u64 wanted)
{
	struct kc_reader chain = sample->callchain;

	return next_address(&chain, &(u64){ PERF_CONTEXT_KERNEL }, wanted);
}

/*
 * Appends a section of @kind with the kernel's or the user's part of the
 * callchain, and returns its number of frames. An empty part is replaced by
 * @fallback, unless that is 0.
 */
static u32 add_callchain(struct kc_buffer *out, struct kc_reader chain,
			 u16 kind, u64 fallback)
{
	u64 wanted = kind == KC_SECTION_KERNEL_STACK ? PERF_CONTEXT_KERNEL :
						       PERF_CONTEXT_USER;
	struct kc_section section = { .kind = kind };
	u64 context = PERF_CONTEXT_KERNEL;
	size_t start = out->size;

	kc_buffer_extend(out, sizeof(section));
	for (u64 pc = next_address(&chain, &context, wanted) ?: fallback; pc;
	     pc = next_address(&chain, &context, wanted))
		kc_buffer_add(out, &pc, sizeof(pc));
	section.size = out->size - start;
	memcpy(out->bytes + start, &section, sizeof(section));
	return (section.size - sizeof(section)) / sizeof(u64);
}

/* Appends @values, which are indexed by perf's numbers. */
static void add_values(struct kc_buffer *out, const struct machine *machine,
		       enum kc_regs_abi abi, u64 pc, const u64 *values)
{
	size_t size =
		sizeof(struct kc_user_regs) + machine->count * sizeof(u64);
	struct kc_user_regs *regs = kc_buffer_extend(out, size);

	*regs = (struct kc_user_regs){
		.header = { .size = size, .kind = KC_SECTION_USER_REGS },
		.abi = abi,
		.count = machine->count,
		.pc = pc,
	};
	for (size_t i = 0; i < machine->count; i++)
		regs->reg[i] =
			values[machine->numbers ? machine->numbers[i] : i];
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
static u64 add_registers(struct kc_buffer *out,
			 const struct kc_perf_fields *sample,
			 const struct kc_perf_context *context, u64 pc)
{
	const struct machine *machine = &machines[context->machine];
	struct kc_reader in = sample->regs;
	u64 values[64] = {}, sp;

	for (u64 left = context->regs_mask; left; left &= left - 1)
		values[__builtin_ctzll(left)] = kc_read_u64(&in);
	sp = values[machine->sp];
	if (!sp || sp >> 63)
		return 0;
	add_values(out, machine,
		   sample->regs_abi == PERF_SAMPLE_REGS_ABI_64 ?
			   context->machine :
			   machine->narrow_abi,
		   pc ?: values[machine->pc], values);
	return sp;
}

/*
 * Appends the user stack to @out, and returns the sample's flags. perf copies
 * up to the first page that is not present, so the stack counts as truncated
 * only if the copy fills all of its room in the record.
 */
static u16 add_stack(struct kc_buffer *out, const struct kc_perf_fields *sample,
		     u64 sp)
{
	u64 copied = sample->stack.left;
	struct kc_user_memory memory = {
		.header = { .size = sizeof(memory) + ALIGN(copied, 8),
			    .kind = KC_SECTION_USER_MEMORY },
		.address = sp,
		.length = copied,
	};

	kc_buffer_add(out, &memory, sizeof(memory));
	kc_buffer_add(out, sample->stack.next, copied);
	return copied == sample->stack_room ? KC_SAMPLE_STACK_CUT : 0;
}

/*
 * Appends the user callchain to @out, with registers of which only the pc is
 * known, and returns the sample's flags.
 */
static u16 add_user_callchain(struct kc_buffer *out,
			      const struct kc_perf_fields *sample,
			      const struct kc_perf_context *context,
			      u32 kernel_depth)
{
	static const u64 unknown[KC_MAX_REGS];
	u64 pc = first_address(sample, PERF_CONTEXT_USER);
	u32 depth;

	if (!pc && sample->cpu_mode == PERF_RECORD_MISC_USER)
		pc = sample->ip;
	if (!pc)
		return KC_SAMPLE_NO_USER;
	add_values(out, &machines[context->machine], context->machine, pc,
		   unknown);
	depth = add_callchain(out, sample->callchain, KC_SECTION_CALLCHAIN, pc);
	/* A deeper callchain shows that the limit was not the assumed one. */
	return kernel_depth + depth == context->max_depth ?
		       KC_SAMPLE_STACK_CUT :
		       0;
}

/* Appends what is known of the user stack, and returns the sample's flags. */
static u16 add_user_part(struct kc_buffer *out,
			 const struct kc_perf_fields *sample,
			 const struct kc_perf_context *context,
			 u32 kernel_depth)
{
	u64 sp = 0, pc = 0;

	if (context->is_precise && sample->cpu_mode == PERF_RECORD_MISC_USER) {
		pc = first_address(sample, PERF_CONTEXT_USER);
		if (!pc || kernel_depth)
			return KC_SAMPLE_NO_USER;
	} else if (context->has_exited && kernel_depth) {
		return KC_SAMPLE_NO_USER;
	}
	if (sample->stack_room || !context->takes_callchain)
		sp = add_registers(out, sample, context, pc);
	if (sp)
		return add_stack(out, sample, sp);
	return context->takes_callchain ?
		       add_user_callchain(out, sample, context, kernel_depth) :
		       KC_SAMPLE_NO_USER;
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
		       const struct kc_perf_fields *sample,
		       struct kc_perf_context context)
{
	bool ip_is_leaf = context.takes_callchain &&
			  sample->cpu_mode == PERF_RECORD_MISC_KERNEL;
	u32 kernel_depth;

	out->size = 0;
	kc_buffer_extend(out, sizeof(*head));
	if (context.is_precise)
		add_precise(out, sample->ip,
			    sample->cpu_mode != PERF_RECORD_MISC_USER);
	kernel_depth = add_callchain(out, sample->callchain,
				     KC_SECTION_KERNEL_STACK,
				     ip_is_leaf ? sample->ip : 0);
	head->header = (struct kc_record){
		.type = KC_RECORD_SAMPLE,
		.flags = add_user_part(out, sample, &context, kernel_depth),
		.time = sample->time,
	};
	if (kernel_depth >= context.max_depth)
		head->header.flags |= KC_SAMPLE_KERNEL_CUT;
	head->pid = sample->pid;
	head->tid = sample->tid;
	head->cpu = sample->cpu;
	head->fixed_size = sizeof(*head);
	head->context = kernel_depth ? KC_CONTEXT_KERNEL : KC_CONTEXT_USER;
	memcpy(out->bytes, head, sizeof(*head));
	return kc_record_seal(out);
}
