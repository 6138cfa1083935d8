// SPDX-License-Identifier: GPL-2.0-only
/*
 * Builds Go's pointer chain, the loads and copies that the kernel module runs
 * in each sample, and later follows the same pointers through the sample's
 * copies. In Go's terms, a g is a goroutine and an m is a thread. An m's g0
 * stands for its system stack, and its curg is the goroutine that it is
 * running.
 */
#include "runtime/go/thread.h"

#include "runtime/go/labels.h"

#define ARM_G_REGISTER 28
#define GOROUTINE_STACK_BYTES (80 * 1024)
#define SYSTEM_STACK_BYTES 8192
/*
 * Even without the chain, the module copies at least this much of a goroutine's
 * stack, upwards from sp.
 */
#define COPIED_BYTES (KC_FOREIGN_STACK_BYTES - 256)

/* The chain's variables, called slots. LOW and HIGH bound a stack. */
enum slot {
	G = KC_SLOT_FIRST_FREE,
	M,
	G0,
	CURG,
	VDSO_SP,
	SYSTEM_SP,
	SP,
	LOW,
	HIGH,
	LABELS, /* kc_go_chain_labels() uses the slots that follow */
};

static void load(struct kc_chain_spec *chain, u8 dst, u8 src, s64 offset)
{
	kc_chain_load(chain, dst, src, offset, sizeof(u64));
}

static u32 jump_if_zero(struct kc_chain_spec *chain, u8 slot)
{
	return kc_chain_jump(chain, KC_CHAIN_JUMP_EQ, slot, KC_SLOT_ZERO, 0);
}

/*
 * Appends steps that load the current g into the slot G. On x86-64 the g is in
 * thread-local storage. On arm64 it is in a register, which C code may use for
 * something else, so a program with cgo keeps the g in thread-local storage
 * too.
 */
static void chain_current_g(const struct kc_go_program *program,
			    struct kc_chain_spec *chain)
{
	u32 has_no_tls, is_found;

	if (!program->is_arm64) {
		load(chain, G, KC_SLOT_THREAD_POINTER, program->tls_offset);
		return;
	}
	has_no_tls = jump_if_zero(chain, program->tls_offset ?
						 KC_SLOT_THREAD_POINTER :
						 KC_SLOT_ZERO);
	load(chain, G, KC_SLOT_THREAD_POINTER, program->tls_offset);
	is_found = kc_chain_jump(chain, KC_CHAIN_JUMP_NE, G, KC_SLOT_ZERO, 0);
	kc_chain_resolve_jump(chain, has_no_tls);
	kc_chain_register(chain, G, ARM_G_REGISTER);
	kc_chain_resolve_jump(chain, is_found);
}

static u64 current_g(struct kc_go_thread *thread)
{
	const struct kc_go_program *program = thread->program;
	const struct kc_sample_view *sample = thread->sample;
	u64 g = kc_go_word(&thread->memory,
			   sample->thread_pointer + program->tls_offset);

	if (!program->is_arm64 || (g && program->tls_offset))
		return g;
	return sample->regs->count > ARM_G_REGISTER ?
		       sample->regs->reg[ARM_G_REGISTER] :
		       0;
}

/*
 * Appends the steps for a thread that is on its goroutine's stack. They copy
 * what the module's usual copy of the stack lacks: the rest of a deep stack,
 * and the system stack's frames of any C code that has called Go.
 */
static void chain_own_stack(const struct kc_go_program *program,
			    struct kc_chain_spec *chain)
{
	kc_chain_register(chain, SP,
			  (program->is_arm64 ? &kc_arm64 : &kc_x86_64)->sp);
	kc_chain_copy(chain, SP, COPIED_BYTES, GOROUTINE_STACK_BYTES, HIGH);
	if (!program->landmarks[KC_GO_CALLED_BY_C].end)
		return;
	load(chain, HIGH, G0, program->layout.stack_high);
	kc_chain_copy(chain, SYSTEM_SP, 0, SYSTEM_STACK_BYTES, HIGH);
}

static void copy_goroutine_from(struct kc_chain_spec *chain, u8 sp)
{
	u32 is_unset = jump_if_zero(chain, sp);

	kc_chain_copy(chain, sp, 0, GOROUTINE_STACK_BYTES, HIGH);
	kc_chain_resolve_jump(chain, is_unset);
}

/*
 * Appends steps that copy the goroutine's stack, from an sp that depends on
 * what the thread is running. On g0, that is the goroutine's saved sp. A call
 * of the vDSO switches stacks without saving registers in the g or changing the
 * current g, and leaves the sp in m.vdsoSP.
 *
 * A signal handler has a g of its own, and may have interrupted any of those
 * cases, or the goroutine itself. The chain cannot see the interrupted sp, so
 * for a handler it makes the copies for all cases.
 */
static void chain_stacks(const struct kc_go_program *program,
			 struct kc_chain_spec *chain)
{
	u32 has_switched = kc_chain_jump(chain, KC_CHAIN_JUMP_NE, G, CURG, 0);
	u32 in_vdso = kc_chain_jump(chain, KC_CHAIN_JUMP_NE, VDSO_SP,
				    KC_SLOT_ZERO, 0);
	u32 on_goroutine, on_g0;

	chain_own_stack(program, chain);
	on_goroutine = jump_if_zero(chain, KC_SLOT_ZERO);
	kc_chain_resolve_jump(chain, has_switched);
	copy_goroutine_from(chain, SP);
	on_g0 = kc_chain_jump(chain, KC_CHAIN_JUMP_EQ, G, G0, 0);
	kc_chain_copy(chain, LOW, COPIED_BYTES, GOROUTINE_STACK_BYTES, HIGH);
	kc_chain_resolve_jump(chain, in_vdso);
	copy_goroutine_from(chain, VDSO_SP);
	kc_chain_resolve_jump(chain, on_goroutine);
	kc_chain_resolve_jump(chain, on_g0);
}

void kc_go_build_chain(const struct kc_go_program *program,
		       struct kc_chain_spec *chain)
{
	const struct kc_go_layout *layout = &program->layout;

	*chain = (struct kc_chain_spec){ .index = KC_CHAIN_GO };
	chain_current_g(program, chain);
	load(chain, M, G, layout->m);
	load(chain, G0, M, layout->g0);
	load(chain, CURG, M, layout->curg);
	load(chain, VDSO_SP, M, layout->vdso_sp);
	/*
	 * Every load also copies its word into the sample. This one is only
	 * there to copy vdsoPC, and SP is set again below.
	 */
	load(chain, SP, M, layout->vdso_pc);
	load(chain, SYSTEM_SP, G0, layout->saved_sp);
	kc_chain_copy(chain, CURG, 0, layout->g_bytes, KC_SLOT_ZERO);
	load(chain, SP, CURG, layout->saved_sp);
	load(chain, LOW, CURG, layout->stack_low);
	load(chain, HIGH, CURG, layout->stack_high);
	load(chain, LABELS, CURG, layout->labels);
	chain_stacks(program, chain);
	kc_go_chain_labels(layout, chain, LABELS);
}

/*
 * Reads from the sample, or else from the read-only data in the program's file.
 * A label's text may be a constant in a page that the process has never
 * touched, and that the module therefore could not copy.
 */
static bool read_sampled(struct kc_go_memory *memory, u64 address, void *out,
			 size_t size)
{
	struct kc_go_thread *thread =
		container_of(memory, struct kc_go_thread, memory);

	return kc_sample_read(thread->sample, address, out, size) ||
	       kc_go_read_constant(thread->program, address, out, size);
}

void kc_go_read_thread(struct kc_go_thread *thread,
		       struct kc_go_program *program,
		       const struct kc_sample_view *sample)
{
	const struct kc_go_layout *layout = &program->layout;
	struct kc_go_memory *memory = &thread->memory;
	struct kc_go_g goroutine = {};
	u64 m, curg;

	*thread = (struct kc_go_thread){ .memory = { read_sampled },
					 .program = program,
					 .sample = sample };
	if (!program->has_layout || !sample->chain_reads)
		return;
	m = kc_go_word(memory, current_g(thread) + layout->m);
	if (!m ||
	    !kc_sample_read(sample, m + layout->curg, &curg, sizeof(curg)) ||
	    (curg && !kc_go_read_g(layout, memory, curg, &goroutine)))
		return;
	thread->is_known = true;
	/*
	 * The scheduler sets m.curg and g.m one after the other, so the thread
	 * is running the goroutine only if each points at the other.
	 */
	if (goroutine.m == m)
		thread->goroutine = goroutine;
	thread->system_sp = kc_go_word(
		memory, kc_go_word(memory, m + layout->g0) + layout->saved_sp);
	thread->vdso_sp = kc_go_word(memory, m + layout->vdso_sp);
	thread->vdso_pc = kc_go_word(memory, m + layout->vdso_pc);
}
