// SPDX-License-Identifier: GPL-2.0-only
/*
 * Ranks the frames of a stack, to find its call site: the frame in the
 * application that is responsible for a wait, a system call or an allocation.
 */
#include "report/call_site.h"

#include "profile/language.h"
#include "profile/sprint.h"
#include "report/json.h"
#include "report/names.h"

/* JVM packages that make system calls on behalf of the application. */
static const char *const system_packages[] = {
	"java.",
	"javax.",
	"jdk.",
	"sun.",
	"com.sun.",
	"java/",
	"javax/",
	"jdk/",
	"sun/",
	"com/sun/",
	"io.netty.channel.",
	"io/netty/channel/",
	"kotlin.",
	"kotlin/",
	"scala.",
	"scala/",
	NULL,
};

static const char *const go_syscall_wrappers[] = {
	"syscall.",
	"internal/",
	"runtime/internal/",
	"golang.org/x/sys/",
	"vendor/golang.org/x/sys/",
	"runtime.asmcgocall",
	"runtime.cgocall",
	NULL,
};

/*
 * The standard libraries of C++ and Rust are compiled into each program, so
 * they are recognized by namespace.
 */
static const char *const standard_namespaces[] = {
	"std::", "__gnu_cxx::", "__gthread", "core::", "alloc::", NULL,
};

static const char *const standard_libraries[] = {
	"libgcc_s.", "libc++.", "libc++abi.", "libm.so",
	"librt",     "libstd-", NULL,
};

static const char *const system_libraries[] = {
	"libc.so", "libc-2.",	"libpthread", "ld-linux",
	"ld-musl", "libstdc++", "[vdso]",     NULL,
};

/* Parts of the names of functions that implement locks and conditions. */
static const char *const lock_words[] = {
	"Lock::",
	"Lock.",
	"SpinLock",
	"spinlock",
	"_lock",
	"_unlock",
	"Mutex",
	"mutex",
	"Futex",
	"futex",
	"Condition",
	"condition_variable",
	"ObjectMonitor::",
	"Parker::",
	"PlatformEvent::",
	"PlatformMonitor::",
	NULL,
};

static const char *const scheduler[] = {
	"try_to_wake_up",     "ttwu_",
	"wake_up_",	      "__wake_up",
	"default_wake_",      "autoremove_wake_",
	"woken_wake_",	      "wake_bit_",
	"wake_page_",	      "swake_up",
	"complete",	      "pollwake",
	"ep_poll_callback",   "ep_autoremove_",
	"schedule",	      "__schedule",
	"io_schedule",	      "preempt_schedule",
	"finish_task_switch", "__switch_to",
	"__traceiter_",	      NULL,
};

/* Whether @frame was inlined from a system header or Rust's library. */
static bool is_inlined_library(const struct kc_profile *profile,
			       const struct kc_frame *frame)
{
	const char *file = kc_function_file(profile, frame);

	return frame->kind == KC_FRAME_INLINED_NATIVE &&
	       (kc_starts_with(file, "/usr/include/") ||
		kc_starts_with(file, "/rustc/") ||
		strstr(file, "/include/c++/"));
}

/*
 * Whether the function @name is in one of standard_namespaces[]. The name may
 * start with a return type, or be Rust's "<Type as Trait>::f".
 */
static bool is_in_standard_namespace(const char *name)
{
	const char *start = name;
	int depth = 0;

	for (const char *at = name; *at && (*at != '(' || depth); at++) {
		depth += (*at == '<') - (*at == '>');
		if (*at == ' ' && !depth && !kc_starts_with(at + 1, "new") &&
		    !kc_starts_with(at + 1, "delete"))
			start = at + 1;
	}
	return kc_after_prefix(start + strspn(start, "<&"),
			       standard_namespaces);
}

/*
 * Whether @text has a path in Python's or Node's standard library. A frame from
 * a perf map has the path in its function's name. A frame from a jitdump has
 * the path as its source file.
 */
static bool is_script_library(const char *text)
{
	if (strstr(text, "-packages/"))
		return false;
	return strstr(text, "/lib/python") || strstr(text, "/lib64/python") ||
	       strstr(text, "<frozen ") || strstr(text, " node:") ||
	       kc_starts_with(text, "node:");
}

static enum kc_code_rank managed_rank(const struct kc_profile *profile,
				      const struct kc_frame *frame)
{
	static const char *const v8_own[] = { "Builtin:",  "BytecodeHandler:",
					      "Handler:",  "Stub:",
					      "Builtins_", NULL };
	const char *name = kc_function_name(profile, frame);
	const char *file = kc_function_file(profile, frame);

	return kc_after_prefix(name, system_packages) ||
			       kc_after_prefix(name, v8_own) ||
			       is_script_library(name) ||
			       is_script_library(file) ?
		       KC_SYSTEM_PACKAGE :
		       KC_MANAGED_CODE;
}

static enum kc_code_rank go_rank(const char *name)
{
	if (kc_after_prefix(name, go_syscall_wrappers))
		return KC_SYSCALL_WRAPPER;
	return kc_is_in_go_library(name) ? KC_STANDARD_LIBRARY : KC_NATIVE_CODE;
}

enum kc_code_rank kc_code_rank_of(const struct kc_profile *profile,
				  const struct kc_frame *frame)
{
	const char *binary = kc_binary_name(profile, frame);
	const char *name = kc_function_name(profile, frame);

	if (frame->kind == KC_FRAME_MARKER)
		return KC_NOT_CODE;
	if (frame->language == KC_LANGUAGE_GO)
		return go_rank(name);
	if (kc_kind_is_managed(frame->kind) ||
	    (frame->language && frame->kind != KC_FRAME_STUB))
		return managed_rank(profile, frame);
	if (kc_after_prefix(binary, system_libraries) ||
	    is_inlined_library(profile, frame))
		return KC_SYSTEM_LIBRARY;
	return kc_after_prefix(binary, standard_libraries) ||
			       is_in_standard_namespace(name) ?
		       KC_STANDARD_LIBRARY :
		       KC_NATIVE_CODE;
}

static bool implements_lock(const char *name)
{
	size_t length = strcspn(name, "(<");

	for (const char *const *word = lock_words; *word; word++)
		if (memmem(name, length, *word, strlen(*word)))
			return true;
	return false;
}

static int rank_in_kernel(const struct kc_profile *profile,
			  const struct kc_frame *frame)
{
	return frame->kind == KC_FRAME_KERNEL &&
	       !kc_after_prefix(kc_function_name(profile, frame), scheduler);
}

static int rank_as_call(const struct kc_profile *profile,
			const struct kc_frame *frame)
{
	return !kc_kind_is_kernel(frame->kind) &&
	       frame->kind != KC_FRAME_MARKER;
}

static int rank_as_call_site(const struct kc_profile *profile,
			     const struct kc_frame *frame)
{
	if (!rank_as_call(profile, frame))
		return KC_NOT_CODE;
	if (implements_lock(kc_function_name(profile, frame)))
		return KC_SYSTEM_LIBRARY;
	return kc_code_rank_of(profile, frame);
}

/*
 * Ranks allocator wrappers low: most programs have one, and it would be the
 * call site of every allocation.
 */
static int rank_as_allocation_site(const struct kc_profile *profile,
				   const struct kc_frame *frame)
{
	const char *name = kc_function_name(profile, frame);
	char *bare __autofree = kc_strndup(name, strcspn(name, "(<"));

	if (!rank_as_call(profile, frame))
		return KC_NOT_CODE;
	if (!kc_kind_is_managed(frame->kind) &&
	    (strcasestr(bare, "alloc") || kc_starts_with(bare, "operator new")))
		return KC_SYSTEM_LIBRARY;
	return kc_code_rank_of(profile, frame);
}

/*
 * Returns the innermost frame of @stack among those that @rank scores highest,
 * or 0 if all score 0.
 */
static u32 best_frame(const struct kc_profile *profile, u32 stack,
		      int (*rank)(const struct kc_profile *profile,
				  const struct kc_frame *frame))
{
	int highest = 0;
	u32 best = 0;

	for (; stack; stack = profile->stacks.items[stack].parent) {
		u32 frame = profile->stacks.items[stack].frame;
		int own = rank(profile, &profile->frames.items[frame]);

		if (own > highest) {
			highest = own;
			best = frame;
		}
	}
	return best;
}

u32 kc_call_site_of(const struct kc_profile *profile, u32 stack)
{
	return best_frame(profile, stack, rank_as_call_site) ?:
		       kc_kernel_call_site_of(profile, stack);
}

u32 *kc_all_call_sites(const struct kc_profile *profile)
{
	u32 *sites = kc_calloc(profile->stacks.count, sizeof(*sites));
	int *ranks __autofree =
		kc_calloc(profile->frames.count, sizeof(*ranks));

	/*
	 * A kernel frame ranks at most 1, so double the ranks of user frames to
	 * put them above it.
	 */
	for (u32 id = 1; id < profile->frames.count; id++) {
		const struct kc_frame *frame = &profile->frames.items[id];

		ranks[id] = 2 * rank_as_call_site(profile, frame) +
			    rank_in_kernel(profile, frame);
	}
	for (u32 id = 1; id < profile->stacks.count; id++) {
		const struct kc_stack *stack = &profile->stacks.items[id];
		u32 outer = sites[stack->parent];

		sites[id] = ranks[stack->frame] >= max(ranks[outer], 1) ?
				    stack->frame :
				    outer;
	}
	return sites;
}

u32 kc_allocation_call_site_of(const struct kc_profile *profile, u32 stack)
{
	return best_frame(profile, stack, rank_as_allocation_site);
}

u32 kc_kernel_call_site_of(const struct kc_profile *profile, u32 stack)
{
	return best_frame(profile, stack, rank_in_kernel);
}

u32 kc_last_call_of(const struct kc_profile *profile, u32 stack)
{
	return best_frame(profile, stack, rank_as_call);
}

void kc_sprint_call_site(struct kc_buffer *out,
			 const struct kc_profile *profile, u32 frame)
{
	const struct kc_frame *row = &profile->frames.items[frame];

	if (!frame)
		return;
	kc_sprint_frame(out, profile, row, true);
	if (kc_kind_is_kernel(row->kind))
		kc_buffer_add_text(out, kc_kind_suffix(row->kind));
}

void kc_json_stack(struct kc_buffer *out, const struct kc_profile *profile,
		   u32 stack, bool lines)
{
	kc_json_open(out, "stack", '[');
	for (; stack; stack = profile->stacks.items[stack].parent) {
		KC_BUFFER(name);

		kc_sprint_leaf(&name, profile, stack, lines);
		kc_json_text(out, NULL, kc_buffer_text(&name));
	}
	kc_json_close(out, ']');
}
