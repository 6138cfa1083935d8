// SPDX-License-Identifier: GPL-2.0-only
/*
 * Classifies one wait. The evidence, from the strongest: the user's hints
 * (--idle-at and --busy-at), what the kernel was waiting for, a well-known
 * function on the stack (idioms.h), and the wait's object, such as a file or a
 * socket. A wait's role says how likely it is to be idle, and its call path is
 * a hash of its user frames; see wait_class.h.
 */
#include "report/why/wait_class.h"

#include <ctype.h>

#include "base/waits.h"
#include "profile/attributes.h"
#include "profile/sprint.h"
#include "profile/syscalls.h"
#include "report/call_site.h"
#include "report/names.h"
#include "report/why/idioms.h"

/*
 * A wait's depth (kc_wait_class.depth) is its number of application frames plus
 * this constant. The constant keeps the depth above 0, which means unknown,
 * even after depth_of() has subtracted the frames that do not count.
 */
#define BASE_DEPTH 2
/*
 * Function names are searched for words such as "sleep". The search starts at
 * the leaf, and ends after this many of the application's frames.
 */
#define NAMED_FRAMES 3

/*
 * Flags for frame_facts.bits. They start at bit 16, because the lower bits hold
 * BIT(idiom) for the frame's enum kc_idiom. SAYS_* means that the function's
 * name has a word from the matching list below.
 */
#define SAYS_INPUT BIT(16)
#define SAYS_SLEEP BIT(17)
#define SAYS_OUTPUT BIT(18)
#define IN_LIBJVM BIT(19)
#define IN_JAVA BIT(20)
#define IN_APPLICATION BIT(21)
#define IN_MANAGED BIT(22) /* Java, Python or JavaScript */
#define IN_PYTHON BIT(23)

static const char *const input_words[] = {
	"take", "poll", "pop", "dequeue", "idle", "select", NULL,
};

static const char *const sleep_words[] = {
	"sleep", "usleep", "msleep", "nanosleep", "nap", "delay", NULL,
};

static const char *const output_words[] = {
	"write",   "writev",  "pwrite",	  "pwritev",  "send", "sendto",
	"sendmsg", "connect", "sendmmsg", "sendfile", NULL,
};

struct frame_facts {
	u32 bits, line;
	u64 name_hash;
};

/* What a stack shows, whatever the wait's attributes. */
struct stack_facts {
	u32 bits;      /* the union of the bits of all frames */
	u32 leaf_bits; /* the bits of the frames near the leaf */
	u64 call_path;
	/*
	 * The call path of a stack with Python frames: those frames with their
	 * lines, and the leaf. The interpreter's own frames are left out, since
	 * they change when it specializes a call.
	 */
	u64 python_path;
	/* The hashes of the names of the application's two outermost frames. */
	u64 outermost[2];
	u32 depth; /* the number of the application's frames */
	/* How many of those, from the leaf, merely wrap a sleep. */
	u32 sleep_wrappers;
	bool has_user, is_broken;
	bool ends_in_libjvm;
};

static const char *const cause_names[] = {
	[KC_CAUSE_UNKNOWN] = "unknown",
	[KC_CAUSE_CPU] = "cpu",
	[KC_CAUSE_LOCK] = "lock",
	[KC_CAUSE_DISK] = "disk",
	[KC_CAUSE_NETWORK] = "network",
	[KC_CAUSE_PAGE_FAULT] = "page-fault",
	[KC_CAUSE_GC] = "gc",
	[KC_CAUSE_SAFEPOINT] = "safepoint",
	[KC_CAUSE_RUNQUEUE] = "runqueue",
	[KC_CAUSE_THROTTLED] = "throttled",
	[KC_CAUSE_SLEEP] = "sleep",
	[KC_CAUSE_IDLE] = "idle",
};

const char *kc_cause_name(enum kc_cause cause)
{
	return cause_names[cause];
}

static u32 user_frame_bits(const struct kc_profile *profile,
			   const struct kc_frame *frame)
{
	const char *name = kc_function_name(profile, frame);
	enum kc_code_rank rank = kc_code_rank_of(profile, frame);
	u32 bits = 0;

	if (!strcmp(kc_binary_name(profile, frame), "libjvm.so"))
		return IN_LIBJVM;
	if (frame->language && frame->language != KC_LANGUAGE_GO &&
	    kc_kind_is_managed(frame->kind))
		bits |= IN_MANAGED;
	if ((bits & IN_MANAGED) && frame->language == KC_LANGUAGE_JAVA)
		bits |= IN_JAVA;
	if ((bits & IN_MANAGED) && frame->language == KC_LANGUAGE_PYTHON)
		bits |= IN_PYTHON;
	if (frame->kind != KC_FRAME_STUB &&
	    (rank == KC_NATIVE_CODE || rank == KC_MANAGED_CODE))
		bits |= IN_APPLICATION;
	if (kc_name_has_word(name, 1, input_words))
		bits |= SAYS_INPUT;
	if (kc_name_has_word(name, 1, sleep_words))
		bits |= SAYS_SLEEP;
	if (kc_name_has_word(name, 1, output_words))
		bits |= SAYS_OUTPUT;
	return bits;
}

static const struct frame_facts *frame_facts(struct kc_wait_classes *classes,
					     u32 id)
{
	const struct kc_profile *profile = classes->profile;
	const struct kc_frame *frame = &profile->frames.items[id];
	struct frame_facts *facts = kc_map_get(&classes->frames, id);
	KC_BUFFER(name);

	if (facts)
		return facts;
	facts = kc_map_get_or_add(&classes->frames, id, sizeof(*facts));
	facts->line = frame->line;
	facts->bits = BIT(kc_idiom_of(profile, frame));
	if (!kc_kind_is_kernel(frame->kind))
		facts->bits |= user_frame_bits(profile, frame);
	kc_sprint_frame(&name, profile, frame, false);
	facts->name_hash = kc_hash_bytes(kc_buffer_text(&name), name.size);
	return facts;
}

/*
 * Adds one user frame to what is known about @stack. Call it for each user
 * frame, from the leaf outwards. If the stack has managed (IN_MANAGED) frames,
 * only those count for the depth, since the native frames that they call belong
 * to libraries or to an interpreter.
 */
static void add_user_frame(struct stack_facts *stack,
			   const struct frame_facts *frame)
{
	u32 bits = frame->bits;

	if ((bits & IN_MANAGED) && !(stack->bits & IN_MANAGED)) {
		stack->ends_in_libjvm = (bits & IN_JAVA) &&
					(stack->bits & IN_LIBJVM);
		stack->depth = 0;
		stack->sleep_wrappers = 0;
	}
	if (stack->depth < NAMED_FRAMES)
		stack->leaf_bits |= bits;
	if (!stack->has_user || (bits & IN_PYTHON))
		stack->python_path = kc_hash_mix(
			stack->python_path, frame->name_hash + frame->line);
	stack->has_user = true;
	stack->call_path = kc_hash_mix(stack->call_path, frame->name_hash);
	if (bits & (stack->bits & IN_MANAGED ? IN_MANAGED : IN_APPLICATION)) {
		stack->outermost[1] = stack->outermost[0];
		stack->outermost[0] = frame->name_hash;
	}
	if (!(bits & IN_APPLICATION) ||
	    ((stack->bits & IN_MANAGED) && !(bits & IN_MANAGED)))
		return;
	if ((bits & SAYS_SLEEP) && stack->depth < NAMED_FRAMES)
		stack->sleep_wrappers = stack->depth + 1;
	stack->depth++;
}

static const struct stack_facts *stack_facts(struct kc_wait_classes *classes,
					     u32 id)
{
	const struct kc_profile *profile = classes->profile;
	struct stack_facts *facts = kc_map_get(&classes->stacks, id);

	if (facts)
		return facts;
	facts = kc_map_get_or_add(&classes->stacks, id, sizeof(*facts));
	for (; id; id = profile->stacks.items[id].parent) {
		u32 frame = profile->stacks.items[id].frame;
		enum kc_frame_kind kind = profile->frames.items[frame].kind;
		const struct frame_facts *own = frame_facts(classes, frame);

		if (kind == KC_FRAME_MARKER)
			facts->is_broken |=
				kc_is_marker(profile, frame, KC_BROKEN);
		else if (!kc_kind_is_kernel(kind))
			add_user_frame(facts, own);
		facts->bits |= own->bits;
	}
	return facts;
}

static bool matches(struct kc_matcher *matcher, const struct kc_filter *filter,
		    const struct kc_profile *profile, u32 stack)
{
	matcher->filter = filter;
	matcher->profile = profile;
	return filter->rules.count &&
	       !kc_matcher_test(matcher,
				&(struct kc_sample_key){ .stack = stack })
			.failed;
}

const char *kc_hint_for(struct kc_wait_classes *classes, u32 stack)
{
	const struct kc_idle_hints *hints = classes->hints;
	bool is_busy, is_idle;

	if (!hints)
		return NULL;
	is_busy =
		matches(&classes->busy, &hints->busy, classes->profile, stack);
	is_idle =
		matches(&classes->idle, &hints->idle, classes->profile, stack);
	classes->has_busy_match |= is_busy;
	classes->has_idle_match |= is_idle;
	if (is_busy)
		return KC_HINT_BUSY;
	return is_idle ? KC_HINT_IDLE : NULL;
}

/* All the evidence on one wait. */
struct wait {
	const struct stack_facts *stack;
	const char *object_kind, *syscall;
	bool awaits_reply, has_ip_address;
	/* A function's name, or a poll of no descriptors, suggests a sleep. */
	bool says_sleep;
	bool is_pinned; /* a virtual thread keeps its carrier meanwhile */
	unsigned int flags;
};

static bool has(const struct wait *wait, enum kc_idiom idiom)
{
	return wait->stack->bits & BIT(idiom);
}

static bool is_on(const struct wait *wait, const char *object_kind)
{
	return !strcmp(wait->object_kind, object_kind);
}

static bool is_on_socket(const struct wait *wait)
{
	return is_on(wait, KC_OBJECT_ACCEPTED) ||
	       is_on(wait, KC_OBJECT_CONNECTED) ||
	       is_on(wait, KC_OBJECT_SOCKET);
}

/*
 * Whether the thread waits to write to a socket or a pipe. A poll does not show
 * whether it waits to read or to write, so that is inferred from the names of
 * its callers.
 */
static bool is_output(const struct wait *wait)
{
	if (!is_on_socket(wait) && !is_on(wait, KC_OBJECT_PIPE))
		return false;
	if (strstr(wait->syscall, "poll"))
		return wait->stack->leaf_bits & SAYS_OUTPUT;
	return kc_name_has_word(wait->syscall, 1, output_words);
}

/*
 * If a Java thread blocks inside libjvm without having asked to wait or sleep,
 * the JVM is taken to have stopped it at a safepoint. This test works even if
 * libjvm has no symbols.
 */
static bool is_at_safepoint(const struct wait *wait)
{
	return has(wait, KC_IDIOM_SAFEPOINT) ||
	       has(wait, KC_IDIOM_VM_OPERATION) ||
	       (wait->stack->ends_in_libjvm && !has(wait, KC_IDIOM_JAVA_WAIT) &&
		!has(wait, KC_IDIOM_SLEEP) && !has(wait, KC_IDIOM_IDLE));
}

static bool is_in_epoll(const struct wait *wait)
{
	return has(wait, KC_IDIOM_EPOLL) ||
	       kc_starts_with(wait->syscall, "epoll");
}

/*
 * Whether the thread polls many descriptors. In that case @wait->object_kind is
 * empty, whereas a poll of a single descriptor has that descriptor's kind.
 */
static bool is_in_poll(const struct wait *wait)
{
	return !*wait->object_kind &&
	       (is_in_epoll(wait) || strstr(wait->syscall, "poll") ||
		strstr(wait->syscall, "select"));
}

static enum kc_cause own_cause(const struct wait *wait)
{
	if (wait->flags & KC_BLOCKED_ON_LOCK)
		return KC_CAUSE_LOCK;
	if (has(wait, KC_IDIOM_FAULT))
		return KC_CAUSE_PAGE_FAULT;
	/*
	 * A wait on a file counts as one for the disk only if it is
	 * uninterruptible, since a file in /proc or /sys can block until there
	 * is something to read.
	 */
	if (has(wait, KC_IDIOM_DISK) ||
	    (is_on(wait, KC_OBJECT_FILE) &&
	     (wait->flags & KC_BLOCKED_UNINTERRUPTIBLY)))
		return KC_CAUSE_DISK;
	if (is_on_socket(wait))
		return KC_CAUSE_NETWORK;
	return is_at_safepoint(wait) ? KC_CAUSE_SAFEPOINT : KC_CAUSE_UNKNOWN;
}

static bool is_held_by_system(const struct wait *wait, enum kc_cause cause)
{
	return (cause != KC_CAUSE_UNKNOWN && cause != KC_CAUSE_NETWORK) ||
	       (wait->flags & KC_BLOCKED_UNINTERRUPTIBLY);
}

static bool is_jvm_thread(const struct wait *wait)
{
	return (wait->stack->bits & IN_LIBJVM) &&
	       !(wait->stack->bits & IN_JAVA);
}

/* Says why @wait is certainly idle, or returns NULL. */
static const char *idle_idiom(const struct wait *wait)
{
	if (has(wait, KC_IDIOM_IDLE))
		return "a known idle point";
	if ((wait->stack->leaf_bits & BIT(KC_IDIOM_EVENT_LOOP)) &&
	    is_in_poll(wait))
		return "an event loop's poll";
	if (is_jvm_thread(wait))
		return "a thread of the JVM itself";
	if (is_on(wait, KC_OBJECT_LISTENING))
		return "awaits a connection";
	return NULL;
}

/* The role of a wait that is neither certainly idle nor certainly not. */
static enum kc_wait_role likely_role(const struct wait *wait)
{
	/*
	 * A thread that has just sent a request is waiting for the reply. Only
	 * for TCP is it known whether it has (@wait->awaits_reply). On other
	 * connected sockets, those without an IP address, assume that it has.
	 */
	if (has(wait, KC_IDIOM_RESULT) ||
	    (is_on(wait, KC_OBJECT_CONNECTED) && !wait->has_ip_address))
		return KC_WAIT_FOR_RESULT;
	if (is_on(wait, KC_OBJECT_CONNECTED) || wait->says_sleep)
		return KC_WAIT_PLAIN;
	return is_in_poll(wait) || (wait->stack->leaf_bits & SAYS_INPUT) ?
		       KC_WAIT_FOR_INPUT :
		       KC_WAIT_PLAIN;
}

/*
 * Returns kc_wait_class.depth: how deep in the application's code the wait is.
 * A wait that is deeper than its thread's idle wait is likely to be in the
 * middle of some work (see nesting.h). Frames that only perform the wait are
 * not counted: any wrappers of a sleep, and one frame of an idle wait or a wait
 * for input, such as the function that takes from a queue.
 */
static u16 depth_of(const struct stack_facts *stack, enum kc_wait_role role)
{
	if (stack->is_broken)
		return 0;
	return min(BASE_DEPTH + stack->depth - stack->sleep_wrappers -
			   (role <= KC_WAIT_FOR_INPUT),
		   (u32)UINT16_MAX);
}

static enum kc_wait_role idle(struct kc_wait_class *class,
			      enum kc_wait_role role, const char *evidence)
{
	class->evidence = evidence;
	return role;
}

/*
 * Returns the role of @wait. If that is KC_WAIT_IDLE or KC_WAIT_IGNORED, also
 * sets @class->evidence.
 */
static enum kc_wait_role role_of(struct kc_wait_class *class,
				 const struct wait *wait, const char *hint)
{
	if (has(wait, KC_IDIOM_STOPPED))
		return idle(class, KC_WAIT_IGNORED, "stopped or frozen");
	if (!strcmp(hint, KC_HINT_IDLE))
		return idle(class, KC_WAIT_IDLE, "--idle-at");
	if (!wait->stack->has_user && !wait->flags && !*hint)
		return idle(class, KC_WAIT_IGNORED, "it has no user stack");
	if (*hint || wait->is_pinned || is_held_by_system(wait, class->cause))
		return KC_WAIT_BUSY;
	if (has(wait, KC_IDIOM_PACING))
		return idle(class, KC_WAIT_IGNORED, "paces background work");
	if (idle_idiom(wait))
		return idle(class, KC_WAIT_IDLE, idle_idiom(wait));
	if (is_output(wait) || has(wait, KC_IDIOM_EVENT_LOOP) ||
	    (wait->awaits_reply && is_on(wait, KC_OBJECT_CONNECTED)))
		return KC_WAIT_BUSY;
	if (is_on(wait, KC_OBJECT_ACCEPTED))
		return idle(class, KC_WAIT_IDLE, "awaits a client's request");
	return likely_role(wait);
}

static void forget_ids(struct kc_wait_classes *classes)
{
	kc_map_free(&classes->frames, free);
	kc_map_free(&classes->stacks, free);
}

struct kc_wait_class kc_wait_class_of(struct kc_wait_classes *classes,
				      u32 stack, u32 attributes,
				      unsigned int flags)
{
	const struct kc_profile *profile = classes->profile;
	const char *object = kc_attribute_text(profile, attributes, KC_OBJECT);
	struct kc_wait_class class;
	struct wait wait;

	if (classes->renewals != profile->renewals)
		forget_ids(classes);
	classes->renewals = profile->renewals;
	wait = (struct wait){
		.stack = stack_facts(classes, stack),
		.object_kind =
			kc_attribute_text(profile, attributes, KC_OBJECT_KIND),
		.syscall = kc_attribute_text(profile, attributes, KC_SYSCALL),
		.awaits_reply = kc_attribute_value(
			profile, attributes, KC_AWAITS_REPLY, KC_VALUE_NUMBER),
		.has_ip_address = *object == '[' || isdigit((u8)*object),
		.is_pinned = *kc_attribute_text(profile, attributes, KC_PINNED),
		.flags = flags,
	};
	wait.says_sleep = (wait.stack->leaf_bits & SAYS_SLEEP) ||
			  kc_attribute_value(profile, attributes,
					     KC_NO_DESCRIPTORS,
					     KC_VALUE_NUMBER);
	class = (struct kc_wait_class){
		.call_path = wait.stack->bits & IN_PYTHON ?
				     wait.stack->python_path :
				     wait.stack->call_path,
		.entry = kc_hash_mix(wait.stack->outermost[0],
				     wait.stack->outermost[1]),
		.cause = own_cause(&wait),
		.is_sleep = has(&wait, KC_IDIOM_SLEEP) || wait.says_sleep,
		.is_for_gil = kc_starts_with(object, KC_GIL " "),
		.is_epoll = is_in_epoll(&wait) && !has(&wait, KC_IDIOM_IDLE),
		.is_poll = is_in_poll(&wait),
		.is_runtime_thread = is_jvm_thread(&wait) ||
				     has(&wait, KC_IDIOM_RUNTIME_WORKER),
		.is_stopped = has(&wait, KC_IDIOM_STOPPED),
		.requests_pause = has(&wait, KC_IDIOM_VM_OPERATION),
	};
	/*
	 * A Python thread can lose the GIL anywhere, so all waits for one GIL
	 * get the same call path.
	 */
	if (class.is_for_gil)
		class.call_path = kc_hash_text(object);
	class.role = role_of(&class, &wait,
			     kc_hint_for(classes, stack) ?:
				     kc_attribute_text(profile, attributes,
						       KC_HINT));
	class.depth = depth_of(wait.stack, class.role);
	return class;
}

void kc_wait_classes_free(struct kc_wait_classes *classes)
{
	forget_ids(classes);
	kc_matcher_free(&classes->idle);
	kc_matcher_free(&classes->busy);
}

void kc_idle_hints_free(struct kc_idle_hints *hints)
{
	kc_filter_free(&hints->idle);
	kc_filter_free(&hints->busy);
}
