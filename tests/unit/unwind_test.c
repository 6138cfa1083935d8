// SPDX-License-Identifier: GPL-2.0-only
/*
 * Single-steps awkward code, and feeds a sample of every instruction through a
 * worker. The program knows its own stack at each of them.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "base/file.h"
#include "base/text.h"
#include "pipeline/worker.h"
#include "records.h"
#include "test.h"

#define TRAP_FLAG 0x100
#define RED_ZONE 128

#define FUNCTION(name, body)                                       \
	asm(".text; .type " #name ", @function\n" #name ":\n" body \
	    "\n.size " #name ", . - " #name)
#define WITH_CFI(body) ".cfi_startproc\n" body "\n.cfi_endproc"

typeof(void(void)) stepped, like_init, like_clone, like_frame_dummy;
typeof(void(void)) x86_sigreturn, i386_sigreturn, arm_sigreturn, arm_handler,
	outermost;

/* Each calls the one above it. */
FUNCTION(leaf, "nop; ret"); /* neither CFI nor a frame */
FUNCTION(reuses_registers,
	 WITH_CFI("push %rbp; .cfi_adjust_cfa_offset 8; .cfi_offset %rbp, -16\n"
		  "push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -24\n"
		  "xor %ebp, %ebp; xor %ebx, %ebx; call leaf\n"
		  "pop %rbx; .cfi_adjust_cfa_offset -8\n"
		  "pop %rbp; .cfi_adjust_cfa_offset -8; ret"));
FUNCTION(frame_in_rbx,
	 WITH_CFI("push %rbx; .cfi_adjust_cfa_offset 8; .cfi_offset %rbx, -16\n"
		  "mov %rsp, %rbx; .cfi_def_cfa_register %rbx\n"
		  "and $-64, %rsp; call reuses_registers\n"
		  "mov %rbx, %rsp; .cfi_def_cfa_register %rsp\n"
		  "pop %rbx; .cfi_adjust_cfa_offset -8; ret"));
FUNCTION(without_cfi, "push %rbp; mov %rsp, %rbp; sub $32, %rsp\n"
		      "call frame_in_rbx; leave; ret");
FUNCTION(
	return_address_in_register,
	WITH_CFI(
		"pop %r11; .cfi_adjust_cfa_offset -8; .cfi_register %rip, %r11\n"
		"push %r11; .cfi_adjust_cfa_offset 8; .cfi_offset %rip, -8\n"
		"call without_cfi; ret"));
FUNCTION(stepped,
	 WITH_CFI("pushf; .cfi_adjust_cfa_offset 8; orl $0x100, (%rsp)\n"
		  "popf; .cfi_adjust_cfa_offset -8\n"
		  "call return_address_in_register; nop; ret"));

/* These are never run. The second is as glibc's clone after its system call. */
FUNCTION(like_init, "sub $8, %rsp; mov 0(%rip), %rax; add $8, %rsp; ret");
FUNCTION(like_clone, "test %rax, %rax; jl 2f; je 1f; ret\n"
		     "1: xor %ebp, %ebp; 2: hlt");
FUNCTION(like_frame_dummy, "endbr64; jmp like_init");
FUNCTION(x86_sigreturn, "mov $15, %rax; syscall; hlt");
FUNCTION(i386_sigreturn,
	 WITH_CFI(".cfi_undefined %rip; mov $173, %eax; int $0x80") "; hlt");
FUNCTION(arm_sigreturn, ".long 0xd2801168, 0xd4000001, 0");
FUNCTION(arm_handler, ".long 0xd65f03c0"); /* ret */
FUNCTION(outermost, WITH_CFI(".cfi_undefined %rip; .long 0"));

static const char *const chain[] = {
	"stepped",	"return_address_in_register", "without_cfi",
	"frame_in_rbx", "reuses_registers",	      "leaf"
};

/* How many instructions each of them is interrupted at. */
static const u64 instructions[] = { 1, 4, 6, 7, 8, 2 };

static struct {
	struct kc_record_sink sink;
	struct kc_worker worker;
	struct kc_buffer sample;
	u64 stack_top;
	size_t stack_limit;
	size_t red_zone;
} rig;

static void feed(struct kc_record_sink *sink, const struct kc_record *record)
{
	kc_worker_take(&rig.worker, record);
}

static void take_sample(const ucontext_t *context)
{
	static const int order[] = { REG_RAX, REG_RDX, REG_RCX, REG_RBX,
				     REG_RSI, REG_RDI, REG_RBP, REG_RSP,
				     REG_R8,  REG_R9,  REG_R10, REG_R11,
				     REG_R12, REG_R13, REG_R14, REG_R15 };
	const greg_t *saved = context->uc_mcontext.gregs;
	u64 regs[KC_MAX_REGS], start = saved[REG_RSP] - rig.red_zone;
	size_t size = min(rig.stack_top - start, (u64)rig.stack_limit);
	u8 *stack __autofree = kc_calloc(size, 1);

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		regs[i] = saved[order[i]];
	/* Through /proc, as the sanitizer guards parts of the stack. */
	kc_process_read(&kc_worker_target(&rig.worker, getpid())->process,
			start, stack, size);
	sample_begin(&rig.sample,
		     size == rig.stack_limit ? KC_SAMPLE_STACK_CUT : 0);
	((struct kc_sample *)rig.sample.bytes)->pid = getpid();
	sample_add_regs(&rig.sample, KC_REGS_X86_64, saved[REG_RIP], regs);
	sample_add_memory(&rig.sample, start, stack, size);
	feed(&rig.sink, kc_record_seal(&rig.sample));
}

static void on_trap(int number, siginfo_t *info, void *data)
{
	ucontext_t *context = data;

	take_sample(context);
	/* The nop before the last return. */
	if (context->uc_mcontext.gregs[REG_RIP] - (greg_t)stepped == 14)
		context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

static noinline void stepping_handler(int number)
{
	stepped();
	asm volatile("");
}

static noinline void step_inside_a_signal(void)
{
	sigaction(SIGUSR1,
		  &(struct sigaction){ .sa_handler = stepping_handler }, NULL);
	raise(SIGUSR1);
	asm volatile("");
}

/* Samples a call of @code from here, @offset bytes into it. */
static noinline void pretend_call(void (*code)(void), int offset, u64 rax)
{
	u64 *frame = __builtin_frame_address(0);
	ucontext_t context = {};
	greg_t *regs = context.uc_mcontext.gregs;

	regs[REG_RIP] = (greg_t)code + offset;
	regs[REG_RSP] = (greg_t)&frame[1];
	regs[REG_RBP] = frame[0];
	regs[REG_RAX] = rax;
	take_sample(&context);
}

static noinline void call_startup_code(void)
{
	pretend_call(like_init, 0, 0);
	pretend_call(like_frame_dummy, 0, 0);
	for (int offset = 0; offset <= 5; offset += offset ? 2 : 3) {
		pretend_call(like_clone, offset, 1);
		pretend_call(like_clone, offset, 0);
	}
	asm volatile("");
}

/* A stack with a signal frame at its start, as the kernel's headers have it. */
struct signalled {
	enum kc_regs_abi abi;
	u64 pc, regs[KC_MAX_REGS];
	u64 stack[800];
};

enum {
	STACK = 0x10000,
	OLD_SP = STACK + 640 * sizeof(u64),
	X86_SP = 7,
	X86_CONTEXT = 5, /* this and the next three index the stack */
	ARM_CONTEXT = 39,
	ARM_FPSIMD = 74,
	ARM_RECORD = 586,
	ARM_FP = 29,
	ARM_LR,
	ARM_SP,
	ARM_PC,
};

static void sample_in_kernel(const struct signalled *thread)
{
	struct kc_sample *head;

	sample_begin(&rig.sample, 0);
	head = (struct kc_sample *)rig.sample.bytes;
	head->pid = getpid();
	head->context = KC_CONTEXT_KERNEL;
	sample_add_regs(&rig.sample, thread->abi, thread->pc, thread->regs);
	sample_add_memory(&rig.sample, STACK, thread->stack,
			  sizeof(thread->stack));
	feed(&rig.sink, kc_record_seal(&rig.sample));
}

static void return_from_x86_signal(void)
{
	struct signalled thread = { KC_REGS_X86_64, (u64)x86_sigreturn + 9,
				    .regs[X86_SP] = STACK };
	u64 *saved = &thread.stack[X86_CONTEXT];

	saved[REG_RSP] = OLD_SP;
	saved[REG_RIP] = (u64)outermost;
	saved[REG_CSGSFS] = 0x2b000000000033;
	sample_in_kernel(&thread);
	thread.regs[X86_SP] = OLD_SP;
	sample_in_kernel(&thread);
}

static void return_from_i386_signal(void)
{
	sample_in_kernel(&(struct signalled){ KC_REGS_I386,
					      .pc = (u64)i386_sigreturn + 7 });
}

/* Samples after each write of a register, in the kernel's order. */
static void enter_and_leave_arm_handler(void)
{
	struct signalled thread = { KC_REGS_ARM64, .pc = (u64)outermost };
	u64 *saved = &thread.stack[ARM_CONTEXT], *regs = thread.regs;

	saved[ARM_FP] = OLD_SP;
	saved[ARM_LR] = (u64)like_init;
	saved[ARM_SP] = OLD_SP;
	saved[ARM_PC] = thread.pc;
	memcpy(&thread.stack[ARM_RECORD], &saved[ARM_FP], 2 * sizeof(u64));
	thread.stack[ARM_FPSIMD] = 0x21046508001;
	regs[ARM_LR] = saved[ARM_LR];
	regs[ARM_SP] = STACK;
	regs[ARM_FP] = STACK + ARM_RECORD * sizeof(u64);
	sample_in_kernel(&thread);
	thread.pc = (u64)arm_handler;
	sample_in_kernel(&thread);
	regs[ARM_LR] = (u64)arm_sigreturn;
	sample_in_kernel(&thread);

	thread.pc = (u64)arm_sigreturn + 8;
	for (int reg = ARM_FP; reg <= ARM_SP; reg++) {
		regs[reg] = saved[reg];
		sample_in_kernel(&thread);
	}
}

static struct kc_profile *profile_of(void (*code)(void), size_t red_zone,
				     size_t stack_limit)
{
	static const struct kc_setup_record setup = {
		.event_count = 1, .events = { { "cpu", 1, 1, 0 } }
	};
	const struct sigaction action = { .sa_sigaction = on_trap,
					  .sa_flags = SA_SIGINFO };
	struct kc_host host;
	struct kc_symbolizer symbolizer = { .host = &host };
	struct kc_worker_config config = { .setup = &setup,
					   .host = &host,
					   .symbolizer = &symbolizer,
					   .result = kc_profile_create(0) };
	struct kc_map_record stack = {};

	kc_host_init(&host, NULL, NULL);
	kc_worker_init(&rig.worker, &config, 0);
	rig.sink.put = feed;
	rig.red_zone = red_zone;
	rig.stack_limit = stack_limit;
	CHECK_EQ(kc_proc_scan(getpid(), kc_now(), &rig.sink), 0);
	CHECK_EQ(kc_proc_mapping_around(
			 getpid(), (u64)__builtin_frame_address(0), &stack),
		 0);
	rig.stack_top = stack.end;
	sigaction(SIGTRAP, &action, NULL);
	code();
	kc_merge_run(&rig.worker.merge);
	kc_worker_free(&rig.worker);
	kc_symbolizer_free(&symbolizer);
	kc_host_free(&host);
	kc_buffer_free(&rig.sample);
	return config.result;
}

static void sprint_stack(struct kc_buffer *out,
			 const struct kc_profile *profile, u32 id)
{
	const struct kc_stack *stack = &profile->stacks.items[id];
	const struct kc_frame *frame = &profile->frames.items[stack->frame];

	if (stack->parent)
		sprint_stack(out, profile, stack->parent);
	kc_buffer_printf(
		out, ";%s",
		kc_string(profile,
			  profile->functions.items[frame->function].name));
}

static u64 samples_of(const struct kc_profile *profile, const char *root,
		      const char *middle, const char *end)
{
	u64 samples = 0;

	kc_vec_for_each(total, &profile->totals) {
		KC_BUFFER(stack);
		const char *text;

		sprint_stack(&stack, profile, total->key.stack);
		text = kc_buffer_text(&stack);
		if (kc_starts_with(text, root) && strstr(text, middle) &&
		    kc_ends_with(text, end))
			samples += total->cost.samples;
	}
	return samples;
}

static void check_every_instruction(const struct kc_profile *profile,
				    const char *middle, const char *caller)
{
	KC_BUFFER(end);
	u64 all = 0;

	kc_buffer_add_text(&end, caller);
	for (size_t i = 0; i < ARRAY_SIZE(chain); i++) {
		kc_buffer_printf(&end, ";%s", chain[i]);
		CHECK_EQ(samples_of(profile, ";_start;", middle,
				    kc_buffer_text(&end)),
			 instructions[i]);
		all += instructions[i];
	}
	CHECK_EQ(profile->samples, all);
}

TEST(every_instruction_unwinds_to_start)
{
	struct kc_profile *profile __autoprofile =
		profile_of(stepped, RED_ZONE, BIT(20));

	check_every_instruction(profile, ";main;", "");
}

TEST(epilogues_unwind_without_the_red_zone)
{
	struct kc_profile *profile __autoprofile =
		profile_of(stepped, 0, BIT(20));

	check_every_instruction(profile, ";main;", "");
}

TEST(stacks_cross_a_signal_handler)
{
	struct kc_profile *profile __autoprofile =
		profile_of(step_inside_a_signal, RED_ZONE, BIT(20));

	check_every_instruction(profile, ";step_inside_a_signal;raise;",
				";stepping_handler");
}

/*
 * Assembly with missing or wrong CFI, as in libjpeg-turbo, dav1d, OpenSSL and
 * glibc.
 */
typeof(void(void)) pops_sp, sp_in_slot, sp_in_r11, empty_cfi;
FUNCTION(pops_sp, "push %rbp; mov %rsp, %rax; sub $4, %rsp; and $-32, %rsp\n"
		  "mov %rax, (%rsp); mov %rsp, %rbp; lea -64(%rbp), %rsp\n"
		  "push %rbx; call leaf; pop %rbx; mov %rbp, %rsp; pop %rsp\n"
		  "pop %rbp; ret");
FUNCTION(sp_in_slot,
	 "push %rbp; mov %rsp, %rax; and $-64, %rsp; sub $64, %rsp\n"
	 "mov %rax, 8(%rsp); xor %eax, %eax; xor %ebp, %ebp; call pops_sp\n"
	 "mov 8(%rsp), %rsp; pop %rbp; ret");
FUNCTION(sp_in_r11, "mov %rsp, %r11; and $-64, %rsp; sub $64, %rsp; nop\n"
		    "lea (%r11), %rsp; ret");
FUNCTION(empty_cfi, WITH_CFI("push %rbx; push (%rsp); call leaf; add $8, %rsp\n"
			     "pop %rbx; ret"));

/* The first trap comes after the instruction that follows popf. */
typeof(void(void)) start_stepping, stop_stepping;
FUNCTION(start_stepping, "pushf; orl $0x100, (%rsp); popf; ret");
FUNCTION(stop_stepping, "pushf; andl $~0x100, (%rsp); popf; ret");

/* The calls that are under way, as seen from how each step moves sp and pc. */
static struct {
	u64 pc, sp, slots[64];
	u32 calls, outer_frames, places, wrong;
	struct kc_map seen;
} shadow;

static void check_step(int number, siginfo_t *info, void *data)
{
	greg_t *regs = ((ucontext_t *)data)->uc_mcontext.gregs;
	u64 pc = regs[REG_RIP], sp = regs[REG_RSP];
	const u64 *top;

	memcpy(&top, &sp, sizeof(top));
	while (shadow.calls && sp > shadow.slots[shadow.calls - 1])
		shadow.calls--;
	if (sp == shadow.sp - sizeof(u64) && *top != pc &&
	    *top - shadow.pc - 1 < sizeof(u64))
		shadow.slots[shadow.calls++] = sp;
	shadow.pc = pc;
	shadow.sp = sp;
	if (kc_map_put(&shadow.seen, pc, &shadow))
		return;
	take_sample(data);
	shadow.outer_frames = shadow.outer_frames ?:
				      rig.worker.sample.walk->at.depth;
	shadow.places++;
	if (rig.worker.sample.walk->at.depth !=
	    shadow.outer_frames + shadow.calls) {
		printf("# wrong at %llx\n", pc);
		shadow.wrong++;
	}
}

/* None of these allocates, which the handler of the trap may interrupt. */
static noinline void step_through_assembly(void)
{
	static const char *const digests[][2] = {
		{ "SHA1_Init", "SHA1_Update" },
		{ "SHA256_Init", "SHA256_Update" },
		{ "SHA512_Init", "SHA512_Update" }
	};
	void *crypto = dlopen("libcrypto.so.3", RTLD_NOW),
	     *gmp = dlopen("libgmp.so.10", RTLD_NOW);
	void (*multiply)(void *product, void *a, void *b, long limbs) =
		dlsym(gmp, "__gmpn_mul_n");
	void (*square)(void *product, void *a, long limbs) =
		dlsym(gmp, "__gmpn_sqr");
	void (*update[3])(void *, void *, size_t);
	static u64 states[3][32], in[64], out[128];

	for (size_t i = 0; i < ARRAY_SIZE(update); i++) {
		((void (*)(void *))dlsym(crypto, digests[i][0]))(states[i]);
		update[i] = dlsym(crypto, digests[i][1]);
	}
	memset(in, 0x9d, sizeof(in));
	kc_proc_scan(getpid(), kc_now(), &rig.sink);
	sigaction(SIGTRAP,
		  &(struct sigaction){ .sa_sigaction = check_step,
				       .sa_flags = SA_SIGINFO },
		  NULL);
	start_stepping();
	sp_in_slot();
	sp_in_r11();
	empty_cfi();
	for (size_t i = 0; i < ARRAY_SIZE(update); i++)
		update[i](states[i], in, sizeof(in));
	multiply(out, in, in + 1, 50);
	square(out, in, 50);
	stop_stepping();
}

TEST(each_instruction_of_assembly_has_the_calls_that_are_under_way)
{
	struct kc_profile *profile __autoprofile =
		profile_of(step_through_assembly, 0, BIT(20));

	printf("# %u places, %u wrong\n", shadow.places, shadow.wrong);
	CHECK(shadow.places > 2000);
	CHECK_EQ(shadow.wrong, 0);
	CHECK_EQ(samples_of(profile, ";_start;", "", ""), shadow.places);
	kc_map_free(&shadow.seen, NULL);
}

TEST(short_copy_is_marked_as_truncated)
{
	struct kc_profile *profile __autoprofile = profile_of(stepped, 0, 256);

	CHECK_EQ(samples_of(profile, ";[truncated];", ";stepped", ""),
		 profile->samples);
	CHECK_EQ(profile->samples, 28);
}

TEST(the_first_instructions_of_libraries_and_threads_unwind)
{
	struct kc_profile *profile __autoprofile =
		profile_of(call_startup_code, 0, BIT(20));

	CHECK_EQ(samples_of(profile, ";_start;", ";call_startup_code;like_",
			    ""),
		 5);
	CHECK_EQ(samples_of(profile, ";like_clone", "", ";like_clone"), 3);
}

static u64 samples_with(const struct kc_profile *profile, const char *stack)
{
	return samples_of(profile, stack, "", stack);
}

TEST(sigreturn_has_no_user_stack_between_its_sp_and_its_pc)
{
	struct kc_profile *profile __autoprofile =
		profile_of(return_from_x86_signal, 0, 0);

	CHECK_EQ(samples_with(profile, ";outermost;x86_sigreturn"), 1);
	CHECK_EQ(samples_with(profile, ";[no user stack]"), 1);
}

TEST(sigreturn_of_i386_has_the_cfi_of_its_system_call)
{
	struct kc_profile *profile __autoprofile =
		profile_of(return_from_i386_signal, 0, 0);

	CHECK_EQ(samples_with(profile, ";i386_sigreturn"), 1);
}

TEST(half_written_registers_of_arm64_break_no_stack)
{
	struct kc_profile *profile __autoprofile =
		profile_of(enter_and_leave_arm_handler, 0, 0);

	CHECK_EQ(samples_with(profile, ";outermost"), 2);
	CHECK_EQ(samples_with(profile, ";outermost;arm_sigreturn;arm_handler"),
		 1);
	CHECK_EQ(samples_with(profile, ";outermost;arm_sigreturn"), 2);
	CHECK_EQ(samples_with(profile, ";[no user stack]"), 1);
}

static void scan_a_child_that_then_dies(void)
{
	pid_t child = fork();
	struct record_log log;

	if (!child)
		_exit(pause());
	record_log_init(&log);
	CHECK_EQ(kc_proc_scan(child, kc_now(), &log.sink), 0);
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
	for (size_t i = 0; i < log.count; i++)
		feed(&rig.sink, record_log_at(&log, i));
	kc_buffer_free(&log.records);
	CHECK(kc_worker_target(&rig.worker, child)
		      ->process.access.has_our_root);
}

TEST(process_that_dies_after_its_scan_has_the_root_of_its_parent)
{
	kc_profile_destroy(profile_of(scan_a_child_that_then_dies, 0, 0));
}
