// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides whether a thread was blocked on a lock. The evidence is its system
 * call, the names of its frames, and what kcollect's support for HotSpot or
 * CPython has read about the lock (struct kc_runtime_lock).
 */
#include "analysis/offcpu/reason.h"

#include <linux/futex.h>

#include "analysis/offcpu/frame_class.h"
#include "base/text.h"
#include "base/waits.h"
#include "profile/attributes.h"
#include "profile/sprint.h"
#include "report/call_site.h"
#include "report/names.h"

/*
 * How many frames outside libc are searched for a sign of what a futex is for.
 */
#define MAX_OWN_FRAMES 4
/*
 * How many frames outside libc are searched for a lock that the program has
 * built on a condition, a poll or a sleep.
 */
#define MAX_LOCK_FRAMES 6

/* The usual value of a futex that is locked and has waiters. */
#define CONTENDED 2

/*
 * Offsets in glibc's locks, in 32-bit words. A mutex begins with its futex, and
 * a rwlock has its two futexes at words 2 and 3.
 */
#define MUTEX_OWNER 2
#define RWLOCK_FIRST_FUTEX 2
#define RWLOCK_WRITER 6

#define MAX_JAVA_LOCKS 65536

/*
 * A Java lock is identified by the address at which it was first seen, even
 * after a GC has moved it.
 */
struct java_lock {
	u64 first_address;
	u32 class;
};

/* A position in the stack of one wait, which moves from its leaf outwards. */
struct cursor {
	struct kc_wait_classifier *classifier;
	const struct kc_sched_sample *sched;
	u32 stack;
};

static const struct kc_wait_reason no_lock = { .kind = KC_WAITS_OTHERWISE };

static const struct kc_frame *frame_at(const struct cursor *cursor)
{
	return kc_leaf_frame(cursor->classifier->profile, cursor->stack);
}

static void go_up(struct cursor *cursor)
{
	cursor->stack =
		cursor->classifier->profile->stacks.items[cursor->stack].parent;
}

static enum kc_frame_class frame_class_at(const struct cursor *cursor)
{
	const struct kc_profile *profile = cursor->classifier->profile;
	struct kc_buffer *known = &cursor->classifier->frame_classes;
	u32 id = profile->stacks.items[cursor->stack].frame;
	const struct kc_frame *frame = frame_at(cursor);

	while (known->size <= id)
		kc_buffer_add_byte(known, 0);
	if (!known->bytes[id])
		known->bytes[id] = kc_classify_frame(
			kc_function_name(profile, frame), frame->kind);
	return known->bytes[id];
}

static struct kc_wait_reason lock(const struct cursor *cursor, const char *kind,
				  const char *class, u64 address)
{
	return (struct kc_wait_reason){
		.kind = KC_WAITS_FOR_LOCK,
		.lock_kind = kind,
		.class = kc_intern_string(cursor->classifier->profile, class),
		.address = address,
		.holder_time = cursor->sched->time,
	};
}

static struct kc_wait_reason kernel_lock(const struct cursor *cursor,
					 const char *class)
{
	const struct kc_wait *wait = &cursor->sched->wait;

	if (wait->header.flags & KC_WAIT_MMAP_LOCK)
		class = "mmap_lock";
	return lock(cursor, KC_LOCK_KIND_KERNEL, class, wait->kernel_lock);
}

/*
 * Returns true if a kernel frame shows whether or not the wait is for a lock.
 * Sets @reason if it is for a lock. On a false return, @cursor is left at the
 * innermost user frame.
 */
static bool classify_kernel_frames(struct cursor *cursor,
				   struct kc_wait_reason *reason)
{
	static const char *const classes[] = {
		[KC_CLASS_KERNEL_RWSEM] = "rw_semaphore",
		[KC_CLASS_KERNEL_MUTEX] = "mutex",
		[KC_CLASS_KERNEL_SPINLOCK] = "spinlock_t",
		[KC_CLASS_KERNEL_SEMAPHORE] = "semaphore",
	};

	for (; cursor->stack && kc_kind_is_kernel(frame_at(cursor)->kind);
	     go_up(cursor)) {
		enum kc_frame_class class = frame_class_at(cursor);

		if (class == KC_CLASS_FILE_LOCK)
			*reason = lock(cursor, KC_LOCK_KIND_KERNEL, "file lock",
				       0);
		else if (class < ARRAY_SIZE(classes) && classes[class])
			*reason = kernel_lock(cursor, classes[class]);
		else if (class != KC_CLASS_NO_LOCK)
			continue;
		return true;
	}
	return false;
}

static unsigned int futex_command(const struct cursor *cursor)
{
	return cursor->sched->wait.syscall.args[1] & 0x7f;
}

static struct kc_wait_reason futex_lock(const struct cursor *cursor,
					const char *class)
{
	u64 address = cursor->sched->wait.syscall.args[0];

	return lock(cursor, KC_LOCK_KIND_NATIVE, class, address);
}

static bool inherits_priority(const struct cursor *cursor)
{
	return futex_command(cursor) != FUTEX_WAIT &&
	       futex_command(cursor) != FUTEX_WAIT_BITSET;
}

static struct kc_wait_reason owned_lock(const struct cursor *cursor,
					const char *class)
{
	struct kc_wait_reason reason = futex_lock(cursor, class);
	const u32 *words = cursor->sched->futex;

	/* The futex word of a priority-inheriting lock has the holder's tid. */
	reason.holder_tid = inherits_priority(cursor) ?
				    words[0] & FUTEX_TID_MASK :
				    words[MUTEX_OWNER];
	return reason;
}

static struct kc_wait_reason mutex(const struct cursor *cursor)
{
	return owned_lock(cursor, "pthread_mutex_t");
}

static struct kc_wait_reason rwlock(const struct cursor *cursor)
{
	struct kc_wait_reason reason = futex_lock(cursor, "pthread_rwlock_t");
	unsigned int word = RWLOCK_FIRST_FUTEX + !!(reason.address % 8);

	reason.address -= word * sizeof(u32);
	reason.holder_tid = cursor->sched->futex[RWLOCK_WRITER - word];
	return reason;
}

static u64 java_lock_key(const struct cursor *cursor, u64 address)
{
	return kc_hash_mix(kc_hash_u64(cursor->sched->pid), address);
}

/*
 * Records the Java lock of this sample, and returns the lock's class and the
 * address at which it was first seen. Both may come from earlier samples of the
 * same lock.
 */
static struct java_lock remember_java_lock(const struct cursor *cursor)
{
	const struct kc_runtime_lock *known = &cursor->sched->lock;
	struct kc_map *locks = &cursor->classifier->java_locks;
	u64 key = java_lock_key(cursor, known->address);
	const struct java_lock *old = kc_map_get(locks, key);
	u32 class = kc_intern_string(cursor->classifier->profile, known->class);
	struct java_lock lock = { known->address, class };

	if (!known->address || !class)
		return old ? *old : lock;
	if (known->former_address) {
		lock.first_address = known->former_address;
		old = kc_map_get(locks,
				 java_lock_key(cursor, known->former_address));
	}
	if (old && old->class == class)
		lock = *old;
	if (locks->count == MAX_JAVA_LOCKS)
		kc_map_free(locks, free);
	free(kc_map_put(locks, key, kc_memdup(&lock, sizeof(lock))));
	return lock;
}

static struct kc_wait_reason java_lock(const struct cursor *cursor,
				       const char *kind,
				       struct java_lock identity)
{
	const struct kc_runtime_lock *known = &cursor->sched->lock;
	struct kc_wait_reason reason =
		lock(cursor, kind, known->class, identity.first_address);

	reason.holder_tid = known->holder_tid;
	reason.holder_time = known->holder_time;
	return reason;
}

static struct kc_wait_reason monitor(const struct cursor *cursor)
{
	if (!cursor->sched->lock.is_monitor)
		return lock(cursor, KC_LOCK_KIND_MONITOR, "", 0);
	return java_lock(cursor, KC_LOCK_KIND_MONITOR,
			 remember_java_lock(cursor));
}

static struct kc_wait_reason python_lock(const struct cursor *cursor)
{
	const struct kc_runtime_lock *known = &cursor->sched->lock;
	struct kc_wait_reason reason =
		lock(cursor, KC_LOCK_KIND_PYTHON, known->class, known->address);

	reason.holder_tid = known->holder_tid;
	return reason;
}

/*
 * Describes a java.util.concurrent lock. If this sample could not read the
 * lock's class from the JVM, the class of the method at @cursor, such as
 * ReentrantLock, stands in. A class that an earlier sample read for the same
 * lock is more exact, such as ReentrantLock$FairSync. That class is preferred
 * if its name starts with the name of the method's outer class.
 */
static struct kc_wait_reason park_lock(const struct cursor *cursor)
{
	struct kc_profile *profile = cursor->classifier->profile;
	const char *method = kc_function_name(profile, frame_at(cursor));
	const char *dot = strrchr(method, '.');
	char *class __autofree = kc_strndup(method, dot ? dot - method : 0);
	struct java_lock identity = remember_java_lock(cursor);
	struct kc_wait_reason reason =
		java_lock(cursor, KC_LOCK_KIND_PARK, identity);

	if (reason.class)
		return reason;
	reason.class = identity.class;
	if (!identity.class || strncmp(kc_string(profile, identity.class),
				       class, strcspn(class, "$")) != 0)
		reason.class = kc_intern_string(profile, class);
	return reason;
}

/*
 * The innermost method that is not just part of the parking machinery shows
 * what the wait is for. A thread that is blocked without having parked is
 * waiting for the JVM, and not for a lock, even if it is inside one of a lock's
 * methods.
 */
static struct kc_wait_reason classify_java_frames(struct cursor *cursor)
{
	bool acquiring = false;
	enum kc_frame_class frame_class;

	if (frame_class_at(cursor) != KC_CLASS_JAVA_PARKING)
		return no_lock;
	for (; cursor->stack; go_up(cursor)) {
		frame_class = frame_class_at(cursor);
		acquiring |= frame_class == KC_CLASS_JAVA_ACQUIRE;
		if (frame_class == KC_CLASS_JAVA_LOCK ||
		    (acquiring && (frame_class == KC_CLASS_JAVA_CONDITION ||
				   frame_class == KC_CLASS_LOCK_FUNCTION ||
				   frame_class == KC_CLASS_LOCK_METHOD)))
			return park_lock(cursor);
		if (frame_class != KC_CLASS_JAVA_ACQUIRE &&
		    frame_class != KC_CLASS_JAVA_SYNCHRONIZER &&
		    frame_class != KC_CLASS_JAVA_PARKING)
			break;
	}
	return no_lock;
}

/*
 * Classifies a wait on a pthread condition variable by the frames of its
 * callers. Such a wait is not for a lock, unless a JVM has built a lock on the
 * condition variable. The frames are trusted over the JVM's own state: up to
 * JDK 11, a thread that has got its monitor can stop for a safepoint while the
 * JVM still lists the monitor as pending.
 */
static struct kc_wait_reason classify_above_condition(struct cursor *cursor)
{
	const struct kc_profile *profile = cursor->classifier->profile;

	/*
	 * Where pthreads are in libc.so.6 (glibc 2.34 and later), the wait for
	 * the condition itself uses FUTEX_WAIT_BITSET. So a plain FUTEX_WAIT
	 * means that the thread is retaking the mutex.
	 */
	if (futex_command(cursor) == FUTEX_WAIT &&
	    !strcmp(kc_binary_name(profile, frame_at(cursor)), "libc.so.6"))
		return mutex(cursor);

	for (; cursor->stack && !kc_kind_is_managed(frame_at(cursor)->kind);
	     go_up(cursor)) {
		switch (frame_class_at(cursor)) {
		case KC_CLASS_SAFEPOINT:
		case KC_CLASS_NO_LOCK:
			return no_lock;
		case KC_CLASS_MONITOR:
			return monitor(cursor);
		default:
			break;
		}
	}
	/*
	 * If libjvm is stripped, the frames have no names by which to recognize
	 * a monitor. Fall back on what kcollect has read from the JVM's state.
	 */
	if (cursor->sched->lock.is_monitor)
		return monitor(cursor);
	return cursor->stack ? classify_java_frames(cursor) : no_lock;
}

static struct kc_wait_reason guess_by_value(const struct cursor *cursor)
{
	if (inherits_priority(cursor))
		return owned_lock(cursor, "futex");
	if (futex_command(cursor) == FUTEX_WAIT &&
	    (u32)cursor->sched->wait.syscall.args[2] == CONTENDED)
		return futex_lock(cursor, "futex");
	return (struct kc_wait_reason){ .kind = KC_WAITS_ON_FUTEX };
}

static struct kc_wait_reason classify_user_frames(struct cursor *cursor)
{
	const struct kc_profile *profile = cursor->classifier->profile;
	bool in_libc_lock = false;

	for (int own = 0; cursor->stack && own < MAX_OWN_FRAMES;
	     go_up(cursor)) {
		bool in_libc = kc_code_rank_of(profile, frame_at(cursor)) ==
			       KC_SYSTEM_LIBRARY;

		switch (frame_class_at(cursor)) {
		case KC_CLASS_MUTEX:
			return mutex(cursor);
		case KC_CLASS_RWLOCK:
			return rwlock(cursor);
		case KC_CLASS_LIBC_LOCK:
			in_libc_lock = true;
			continue;
		case KC_CLASS_CONDITION:
			return classify_above_condition(cursor);
		case KC_CLASS_SAFEPOINT:
		case KC_CLASS_NO_LOCK:
			return no_lock;
		case KC_CLASS_LOCK_FUNCTION:
		case KC_CLASS_LOCK_METHOD:
			if (!in_libc)
				return futex_lock(cursor, "futex");
			break;
		case KC_CLASS_GUESSED_NO_LOCK:
			if (!in_libc && !in_libc_lock)
				return no_lock;
			break;
		default:
			break;
		}
		own += !in_libc &&
		       frame_at(cursor)->kind != KC_FRAME_INLINED_NATIVE;
	}
	return in_libc_lock ? futex_lock(cursor, "futex") :
			      guess_by_value(cursor);
}

/*
 * Finds a lock that a program has built itself, on a condition, a semaphore, a
 * poll or a sleep. The name of the function that takes the lock stands in for
 * the lock's class. The search stops at a JVM's or an interpreter's code, whose
 * native frames do not show whether a wait is for a lock.
 */
static struct kc_wait_reason find_lock_function(struct cursor *cursor)
{
	const struct kc_profile *profile = cursor->classifier->profile;

	for (int own = 0; cursor->stack && own < MAX_LOCK_FRAMES;
	     go_up(cursor)) {
		const struct kc_frame *frame = frame_at(cursor);
		const char *name = kc_function_name(profile, frame);

		if (kc_code_rank_of(profile, frame) == KC_SYSTEM_LIBRARY)
			continue;
		if (kc_kind_is_managed(frame->kind) ||
		    frame_class_at(cursor) == KC_CLASS_INTERPRETER ||
		    !strcmp(kc_binary_name(profile, frame), "libjvm.so"))
			break;
		if (frame_class_at(cursor) == KC_CLASS_LOCK_FUNCTION) {
			char *bare __autofree =
				kc_strndup(name, strcspn(name + 1, "(+") + 1);

			return lock(cursor, KC_LOCK_KIND_NATIVE, bare, 0);
		}
		own += frame->kind != KC_FRAME_INLINED_NATIVE;
	}
	return no_lock;
}

/*
 * After a signal, sleeps, polls and timed futex waits all continue as
 * restart_syscall, so only the kernel's frames can tell them apart.
 */
static bool is_restarted_futex(const struct cursor *start)
{
	const struct kc_profile *profile = start->classifier->profile;
	struct cursor cursor = *start;

	for (; cursor.stack && kc_kind_is_kernel(frame_at(&cursor)->kind);
	     go_up(&cursor)) {
		if (kc_starts_with(kc_function_name(profile, frame_at(&cursor)),
				   "futex"))
			return true;
	}
	return false;
}

static bool is_on_futex(const struct cursor *cursor)
{
	bool x86_64 = cursor->sched->abi == KC_REGS_X86_64;
	s64 number = cursor->sched->wait.syscall.number;

	if (!x86_64 && cursor->sched->abi != KC_REGS_ARM64)
		return false;
	if (number ==
	    (x86_64 ? KC_X86_64_RESTART_SYSCALL : KC_ARM64_RESTART_SYSCALL))
		return is_restarted_futex(cursor);
	return number == (x86_64 ? KC_X86_64_FUTEX : KC_ARM64_FUTEX);
}

struct kc_wait_reason kc_classify_wait(struct kc_wait_classifier *classifier,
				       const struct kc_sched_sample *sched)
{
	const struct kc_profile *profile = classifier->profile;
	struct cursor cursor = { classifier, sched, sched->stack }, user;
	bool on_futex = is_on_futex(&cursor);
	struct kc_wait_reason reason = no_lock, built;

	if (classify_kernel_frames(&cursor, &reason) ||
	    (sched->wait.header.flags & KC_WAIT_UNINTERRUPTIBLE) ||
	    *kc_attribute_text(profile, sched->object, KC_OBJECT_KIND))
		return reason;

	user = cursor;
	if (on_futex)
		reason = sched->lock.is_python ? python_lock(&cursor) :
						 classify_user_frames(&cursor);
	if (reason.kind == KC_WAITS_ON_FUTEX && sched->lock.is_monitor)
		reason = monitor(&cursor);
	reason.on_futex = on_futex;
	if (reason.kind == KC_WAITS_FOR_LOCK)
		return reason;
	built = find_lock_function(&user);
	return built.kind == KC_WAITS_FOR_LOCK ? built : reason;
}

void kc_sprint_lock(struct kc_buffer *out, const struct kc_profile *profile,
		    const struct kc_wait_reason *reason)
{
	kc_buffer_add_text(out, reason->class ?
					kc_string(profile, reason->class) :
					reason->lock_kind);
	if (reason->address)
		kc_buffer_printf(out, " %#llx", reason->address);
}

void kc_wait_classifier_translate(struct kc_wait_classifier *classifier,
				  struct kc_merge *carry)
{
	struct java_lock *lock;

	kc_buffer_free(&classifier->frame_classes);
	kc_map_for_each(lock, &classifier->java_locks)
		lock->class = kc_merge_string(carry, lock->class);
}

void kc_wait_classifier_free(struct kc_wait_classifier *classifier)
{
	kc_buffer_free(&classifier->frame_classes);
	kc_map_free(&classifier->java_locks, free);
}
