// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides from a function's name whether a thread that is blocked in it waits
 * for a lock, and of which kind.
 */
#include "analysis/offcpu/frame_class.h"

#include <fnmatch.h>

#include "profile/sprint.h"
#include "report/names.h"

#define LOCKS "java.util.concurrent.locks."

/* In each table, the first pattern that matches decides. */
struct rule {
	const char *pattern;
	enum kc_frame_class frame_class;
};

static const struct rule kernel_rules[] = {
	{ "rwsem_down_*", KC_CLASS_KERNEL_RWSEM },
	{ "*rwbase_*_lock*", KC_CLASS_KERNEL_RWSEM },
	{ "percpu_rwsem_wait", KC_CLASS_KERNEL_RWSEM },
	{ "down_read*", KC_CLASS_KERNEL_RWSEM },
	{ "down_write*", KC_CLASS_KERNEL_RWSEM },
	{ "__mutex_lock*", KC_CLASS_KERNEL_MUTEX },
	{ "mutex_lock*", KC_CLASS_KERNEL_MUTEX },
	{ "rtlock_slowlock*", KC_CLASS_KERNEL_SPINLOCK },
	{ "__down*", KC_CLASS_KERNEL_SEMAPHORE },
	{ "*_lock_inode_wait", KC_CLASS_FILE_LOCK },
	{ "*_sys_flock", KC_CLASS_FILE_LOCK },
	{ "fcntl_setlk*", KC_CLASS_FILE_LOCK },

	/*
	 * A thread in these functions was stopped by a signal, a debugger or
	 * the freezer.
	 */
	{ "get_signal", KC_CLASS_NO_LOCK },
	{ "ptrace_stop*", KC_CLASS_NO_LOCK },
	{ "__refrigerator", KC_CLASS_NO_LOCK },
	{},
};

static const struct rule native_rules[] = {
	{ "*pthread_mutex_*lock*", KC_CLASS_MUTEX },
	{ "mtx_*lock", KC_CLASS_MUTEX },
	{ "*pthread_rwlock_*lock*", KC_CLASS_RWLOCK },
	{ "*__lll_*lock_wait*", KC_CLASS_LIBC_LOCK },
	{ "*pthread_cond_*wait*", KC_CLASS_CONDITION },
	{ "*sem_*wait*", KC_CLASS_NO_LOCK },
	{ "*pthread_*join*", KC_CLASS_NO_LOCK },
	{ "*pthread_barrier_wait", KC_CLASS_NO_LOCK },
	{ "*WaitBarrier::wait*", KC_CLASS_SAFEPOINT },
	{ "SafepointSynchronize::block*", KC_CLASS_SAFEPOINT },
	{ "ObjectMonitor::*[eE]nter*", KC_CLASS_MONITOR },
	{ "ObjectMonitor::wait*", KC_CLASS_NO_LOCK },
	/*
	 * A wait in these functions is not always for a lock, since CPython
	 * also builds its conditions, queues and events on its locks.
	 */
	{ "PyThread_acquire_lock*", KC_CLASS_INTERPRETER },
	{ "_PyMutex_Lock*", KC_CLASS_INTERPRETER },
	{},
};

static const struct rule java_rules[] = {
	{ "*.misc.Unsafe.park", KC_CLASS_JAVA_PARKING },
	{ LOCKS "LockSupport.*", KC_CLASS_JAVA_PARKING },
	{ LOCKS "AbstractQueued*$Condition*", KC_CLASS_JAVA_CONDITION },
	{ LOCKS "AbstractQueued*.*[aA]cquire*", KC_CLASS_JAVA_ACQUIRE },
	{ LOCKS "AbstractQueued*", KC_CLASS_JAVA_SYNCHRONIZER },
	{ LOCKS "*", KC_CLASS_JAVA_LOCK },
	{},
};

static const char *const lock_words[] = {
	"lock",	  "mutex",  "spinlock", "rwlock",
	"rdlock", "wrlock", "trylock",	NULL,
};

/*
 * If a function's name has both one of these words and one of lock_words, as in
 * "with_lock", the function uses a lock but does not wait for it.
 */
static const char *const owner_words[] = {
	"with", "in",	  "under",   "thread",	"main", "loop", "run",
	"task", "worker", "monitor", "manager", "cond", NULL,
};

/*
 * Words in a function's name that suggest a wait for something other than a
 * lock. They match anywhere in the name, since C runs words together:
 * "condvar", "eventcount".
 */
static const char *const other_primitives[] = {
	"cond",	 "queue",   "park",   "event", "idle",	  "notif", "latch",
	"sleep", "barrier", "future", "join",  "channel", NULL,
};

static enum kc_frame_class by_rules(const struct rule *rule, const char *name)
{
	for (; rule->pattern; rule++) {
		if (!fnmatch(rule->pattern, name, FNM_NOESCAPE))
			return rule->frame_class;
	}
	return KC_CLASS_NONE;
}

static enum kc_frame_class by_words(const char *name)
{
	char *bare __autofree = kc_strndup(name, strcspn(name, "(<"));

	if (kc_name_has_word(name, 1, lock_words) &&
	    !kc_name_has_word(name, 1, owner_words))
		return KC_CLASS_LOCK_FUNCTION;
	if (kc_name_has_word(name, 2, lock_words))
		return KC_CLASS_LOCK_METHOD;
	for (const char *const *part = other_primitives; *part; part++) {
		if (strcasestr(bare, *part))
			return KC_CLASS_GUESSED_NO_LOCK;
	}
	return KC_CLASS_NONE;
}

enum kc_frame_class kc_classify_frame(const char *function,
				      enum kc_frame_kind kind)
{
	/* --offsets appends "+0x..." to a name. */
	char *name __autofree = kc_strndup(function, strcspn(function, "+"));
	enum kc_frame_class frame_class;

	if (kc_kind_is_kernel(kind))
		return by_rules(kernel_rules, name);
	frame_class = by_rules(
		kc_kind_is_managed(kind) ? java_rules : native_rules, name);
	return frame_class == KC_CLASS_NONE ? by_words(name) : frame_class;
}
