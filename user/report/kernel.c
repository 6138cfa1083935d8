// SPDX-License-Identifier: GPL-2.0-only
/*
 * The kernel view of 'kcollect report': why threads were in the kernel, and
 * which line of the application sent them there.
 *
 * A total (a row of kc_profile.totals) is the sum of the samples with the same
 * thread, stack and attributes. Each name_*() function appends a name for one
 * total, and kc_split() groups the totals that have equal names; see
 * grouping.h.
 */
#include "report/kernel.h"

#include "profile/loss.h"
#include "profile/sprint.h"
#include "report/call_site.h"
#include "report/grouping.h"
#include "report/names.h"

#define ENTRY_WIDTH 20

static const char *const syscall_prefixes[] = {
	"__x64_sys_",
	"__arm64_sys_",
	"__ia32_sys_",
	"__ia32_compat_sys_",
	"__arm64_compat_sys_",
	"__do_sys_",
	"__se_sys_",
	"SyS_",
	"sys_",
	"ksys_",
	"__sys_",
	NULL,
};

/*
 * The kernel's system call entry code. The frame of the system call itself is
 * often missing after a tail call. The first function that the entry code calls
 * is then taken as the system call's name. Functions in housekeeping[] are not
 * taken, since the entry code calls them around any system call.
 */
static const char *const entry_code[] = {
	"entry_SYSCALL", "do_syscall_64",  "x64_sys_call", "el0_svc",
	"do_el0_svc",	 "invoke_syscall", NULL,
};

static const char *const housekeeping[] = {
	"syscall_",	    "exit_to_user", "arm64_exit_to_user",
	"do_notify_resume", "fpregs_",	    "srso_",
	"clear_bhb",	    "__x86_",	    NULL,
};

static const char *const fault_handlers[] = { "asm_exc_page_fault",
					      "exc_page_fault",
					      "do_page_fault",
					      "el0_da",
					      "el0_ia",
					      NULL };

/*
 * The next two lists identify interrupts by function name. That is needed for
 * profiles from other tools, whose samples do not say whether they were taken
 * in an interrupt.
 */
static const char *const softirq_handlers[] = {
	"__do_softirq", "handle_softirqs", "__softirqentry_text_start", NULL
};

static const char *const irq_handlers[] = { "asm_sysvec_",
					    "asm_common_interrupt",
					    "el0_interrupt", "el1_interrupt",
					    NULL };

/* The classification of a stack, built up from its root to its last frame. */
struct stack_class {
	/*
	 * Why the thread entered the kernel, such as a system call's name or
	 * "[page fault]". It is NULL if the stack has no kernel frames.
	 */
	const char *entry;
	const char *interrupt;
	bool entry_is_final, at_entry_code;
	enum kc_code_rank rank;
	u32 caller; /* the application's frame that led into the kernel */
};

static void classify_kernel_frame(struct stack_class *stack_class,
				  const char *name)
{
	const char *entry = kc_after_prefix(name, syscall_prefixes);
	bool is_entry_code = kc_after_prefix(name, entry_code);

	if (kc_after_prefix(name, softirq_handlers))
		stack_class->interrupt = "softirq";
	else if (kc_after_prefix(name, irq_handlers))
		stack_class->interrupt = "hardirq";
	if (stack_class->entry_is_final)
		return;
	if (kc_after_prefix(name, fault_handlers))
		entry = "[page fault]";
	stack_class->entry_is_final = entry;
	if (is_entry_code)
		entry = "[entry and exit]";
	else if (!entry && stack_class->at_entry_code && *name &&
		 !kc_after_prefix(name, housekeeping))
		entry = name;
	stack_class->at_entry_code = is_entry_code;
	if (entry || !stack_class->entry)
		stack_class->entry = entry ?: "[other]";
}

/* Classifies every stack. The caller frees the array. */
static struct stack_class *classify_stacks(const struct kc_profile *profile)
{
	struct stack_class *classes =
		kc_calloc(profile->stacks.count, sizeof(*classes));

	for (u32 id = 1; id < profile->stacks.count; id++) {
		const struct kc_stack *stack = &profile->stacks.items[id];
		const struct kc_frame *frame =
			&profile->frames.items[stack->frame];
		struct stack_class *stack_class = &classes[id];
		enum kc_code_rank rank;

		*stack_class = classes[stack->parent];
		if (frame->kind == KC_FRAME_INLINED_KERNEL)
			continue;
		if (frame->kind == KC_FRAME_KERNEL) {
			classify_kernel_frame(stack_class,
					      kc_function_name(profile, frame));
			continue;
		}
		rank = kc_code_rank_of(profile, frame);
		if (rank && rank >= stack_class->rank) {
			stack_class->rank = rank;
			stack_class->caller = stack->frame;
		}
	}
	return classes;
}

struct classified {
	struct kc_grouping grouping;
	const struct stack_class *by_stack;
};

static const struct stack_class *class_of(const struct kc_grouping *grouping,
					  u32 total)
{
	const struct classified *all =
		container_of(grouping, struct classified, grouping);

	return &all->by_stack[kc_sample_key_of(grouping, total)->stack];
}

/* The kind of interrupt in which the samples of @total were taken, or NULL. */
static const char *interrupt_of(const struct kc_grouping *grouping, u32 total)
{
	u32 set = kc_sample_key_of(grouping, total)->attributes;

	if (kc_find_attribute(grouping->profile, set, KC_CONTEXT,
			      KC_VALUE_STRING))
		return kc_text_of(grouping, total, KC_CONTEXT);
	return class_of(grouping, total)->interrupt;
}

static void name_context(struct kc_buffer *out,
			 const struct kc_grouping *grouping, u32 total)
{
	const char *mode = class_of(grouping, total)->entry ? "kernel" : "user";
	const char *context = interrupt_of(grouping, total) ?: mode;

	kc_buffer_add_text(out, *context ? context : "[unknown]");
}

static void name_entry(struct kc_buffer *out,
		       const struct kc_grouping *grouping, u32 total)
{
	const char *entry = class_of(grouping, total)->entry;

	if (entry && !interrupt_of(grouping, total))
		kc_buffer_add_text(out, *entry ? entry : "[unknown]");
}

/* Appends "ENTRY;CALLER", from those two fields of struct stack_class. */
static void name_site(struct kc_buffer *out, const struct kc_grouping *grouping,
		      u32 total)
{
	const struct stack_class *class = class_of(grouping, total);
	const struct kc_profile *profile = grouping->profile;

	if (!class->entry || interrupt_of(grouping, total))
		return;
	kc_buffer_printf(out, "%s;", class->entry);
	if (class->caller)
		kc_sprint_frame(out, profile,
				&profile->frames.items[class->caller], true);
	else
		kc_buffer_add_text(out, "[no user frame]");
}

/* Appends "SYSCALL;FUNCTION", with the function that was running. */
static void name_work(struct kc_buffer *out, const struct kc_grouping *grouping,
		      u32 total)
{
	const struct stack_class *class = class_of(grouping, total);
	const struct kc_profile *profile = grouping->profile;
	u32 stack = kc_sample_key_of(grouping, total)->stack;

	if (!class->entry || class->entry[0] == '[' ||
	    interrupt_of(grouping, total))
		return;
	kc_buffer_printf(out, "%s;", class->entry);
	kc_sprint_frame(out, profile, kc_leaf_frame(profile, stack), false);
}

/*
 * Prints a row for each name that @key_fn gives. The name goes in the column
 * @key, and any part of it after a ";" in the column @second_key.
 */
static void list(struct kc_printer *printer, const struct classified *all,
		 kc_group_key_fn *key_fn, const char *key,
		 const char *second_key)
{
	struct kc_groups groups __autogroups =
		kc_split(&all->grouping, &all->grouping.all, key_fn);

	kc_vec_for_each(row, &groups.rows) {
		size_t split = strcspn(row->name, ";");
		char *first __autofree = kc_strndup(row->name, split);

		if (!kc_printer_row(printer))
			continue;
		kc_cell_share(printer, "total", row->cost);
		kc_cell_weight(printer, row->cost);
		kc_cell_text(printer, key, first, -ENTRY_WIDTH);
		if (row->name[split])
			kc_cell_text(printer, second_key, row->name + split + 1,
				     0);
	}
}

int kc_view_kernel(struct kc_printer *printer, const struct kc_query *query,
		   struct kc_error *error)
{
	struct stack_class *classes __autofree =
		classify_stacks(query->profile);
	struct classified all = { kc_grouping_of(query), classes };

	kc_printer_table(printer, "contexts", NULL);
	list(printer, &all, name_context, "context", NULL);
	kc_printer_table(
		printer, "syscalls",
		"The threads' own time in the kernel, without interrupts:");
	list(printer, &all, name_entry, "syscall", NULL);
	kc_printer_table(printer, "sites",
			 "The same, by the application's line:");
	list(printer, &all, name_site, "syscall", "caller");
	kc_grouping_free(&all.grouping);
	return 0;
}

void kc_list_kernel_work(struct kc_printer *printer,
			 const struct kc_query *query)
{
	const struct kc_profile *profile = query->profile;
	struct stack_class *classes __autofree = classify_stacks(profile);
	struct classified all = { .by_stack = classes };
	struct kc_query cpu = *query;

	cpu.event = kc_event_named(profile, "cpu");
	all.grouping = kc_grouping_of(&cpu);
	kc_printer_use_event(printer, &cpu);
	kc_printer_table(
		printer, "work",
		printer->whole.samples ?
			"Where their CPU time goes, as shares of all of it:" :
			"Record with -e cpu as well to see where their CPU time goes.");
	list(printer, &all, name_work, "syscall", "function");
	kc_grouping_free(&all.grouping);
}
