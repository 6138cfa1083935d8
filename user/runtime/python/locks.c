// SPDX-License-Identifier: GPL-2.0-only
/*
 * Decides whether a blocked Python thread waits for a lock. The names of its
 * native frames do not show that: the binary may be stripped, and CPython
 * builds its queues and events on the same functions. So this file works out
 * what the futex that the thread sleeps on belongs to: the GIL, or a Python
 * object.
 */
#include "runtime/python/locks.h"

#include "base/text.h"
#include "base/waits.h"
#include "runtime/python/object.h"

/*
 * The GIL's mutexes and condition variables all begin within this many bytes of
 * the start of the GIL's struct.
 */
#define GIL_BYTES 200
/* How much of the stack above sp is searched for a lock object. */
#define MAX_CALL_BYTES 2048
#define MAX_SEARCHES 4
#define MAX_SITES 16384
#define LEAST_OBJECT_ADDRESS 0x10000
#define OBJECT_ALIGNMENT 16
#define OBJECT_MUTEX 10 /* ob_mutex, in a free-threaded build */

/* What is known of the waits that have one call stack. */
struct site {
	const char *class; /* of their lock, or NULL if no lock was found */
	u32 searches;
};

static const char *lock_class(const struct kc_py_vm *vm, u64 object)
{
	static const char *const classes[][2] = {
		{ "_thread.lock", "threading.Lock" },
		{ "_thread.RLock", "threading.RLock" },
	};
	char type[KC_PY_TYPE_NAME_BYTES];

	kc_py_type_name(vm, object, type);
	for (size_t i = 0; i < ARRAY_SIZE(classes); i++)
		if (!strcmp(type, classes[i][0]))
			return classes[i][1];
	return NULL;
}

/*
 * Returns the class of @object if it is a Lock or RLock whose first field
 * points at the semaphore @lock, and otherwise NULL.
 */
static const char *class_if_owner(const struct kc_py_vm *vm, u64 object,
				  u64 lock)
{
	if (object < LEAST_OBJECT_ADDRESS || object % OBJECT_ALIGNMENT ||
	    kc_py_word(vm, object + vm->header) != lock)
		return NULL;
	return lock_class(vm, object);
}

/*
 * Searches for the Lock or RLock that owns the semaphore @lock, and returns its
 * class or NULL. The method acquire() needs its object again after the wait. So
 * the object's address is in a register, or on the stack between sp and the
 * innermost call of _PyEval_EvalFrameDefault().
 */
static const char *search_call(const struct kc_py_vm *vm,
			       const struct kc_py_wait *wait, u64 lock)
{
	const struct kc_sample_view *sample = wait->sample;
	u64 sp = wait->sp, end = sp + MAX_CALL_BYTES, word;
	const char *class = NULL;

	kc_vec_for_each(native, &wait->interleaver->natives)
		if (native->is_evaluator)
			end = min(end, native->start);
	for (u32 i = 0; !class && i < sample->regs->count; i++)
		class = class_if_owner(vm, sample->regs->reg[i], lock);
	for (; !class && sp < end &&
	       kc_sample_read(sample, sp, &word, sizeof(word));
	     sp += sizeof(word))
		class = class_if_owner(vm, word, lock);
	return class;
}

/*
 * Returns the class of the lock that contains the PyMutex at @mutex, or NULL.
 * In a free-threaded build every object also has a PyMutex in its header, and
 * for that mutex the result is "PyMutex".
 */
static const char *class_of_mutex(const struct kc_py_vm *vm, u64 mutex)
{
	char type[KC_PY_TYPE_NAME_BYTES];

	if (vm->layout.free_threaded &&
	    mutex % OBJECT_ALIGNMENT == OBJECT_MUTEX)
		return *kc_py_type_name(vm, mutex - OBJECT_MUTEX, type) ?
			       "PyMutex" :
			       NULL;
	return lock_class(vm, mutex - vm->header);
}

/*
 * Whether the innermost Python frame is one such as Condition.wait() or
 * Thread.join(), or has no name and so might be. Those functions block on a
 * lock that nobody holds in the usual sense: another thread releases the lock
 * to wake them.
 */
static bool awaits_signal(struct kc_py_codes *codes,
			  const struct kc_py_capture *capture)
{
	const char *name = kc_py_code_of(codes, capture->frames.items)->name;

	return !name || (kc_ends_with(name, " (threading.py)") &&
			 (strstr(name, "wait") || strstr(name, "join") ||
			  strstr(name, "_shutdown")));
}

static bool is_for_gil(const struct kc_py_wait *wait,
		       struct kc_runtime_lock *lock)
{
	const struct kc_wait *sleep = wait->sample->wait;
	const struct kc_py_capture *capture = wait->capture;

	if (!capture->gil || sleep->syscall.args[0] - capture->gil >= GIL_BYTES)
		return false;
	*lock = (struct kc_runtime_lock){ .is_python = true,
					  .address = capture->gil,
					  .class = KC_GIL };
	/*
	 * Name no holder if another thread has woken this one. The GIL has then
	 * been released, and its holder in the sample is not the thread that
	 * was waited for.
	 */
	if ((sleep->header.flags & KC_WAIT_WOKEN &&
	     sleep->waker_context == KC_CONTEXT_KERNEL) ||
	    capture->gil_holder == capture->tid)
		return true;
	lock->holder_tid = capture->gil_holder;
	lock->holder_time = wait->sample->head->header.time;
	return true;
}

static bool is_on_futex(const struct kc_sample_view *sample)
{
	return sample->wait->syscall.number ==
	       (sample->regs->abi == KC_REGS_ARM64 ? KC_ARM64_FUTEX :
						     KC_X86_64_FUTEX);
}

/*
 * A Python lock is a semaphore or, from 3.13 on, may be a PyMutex. A thread
 * that waits for a PyMutex sleeps on a semaphore on its own stack, and the word
 * before that semaphore is the address of the PyMutex. So a futex in the
 * sample's copy of the stack is taken to mean a PyMutex.
 */
bool kc_py_lock_of(struct kc_map *sites, struct kc_py_codes *codes,
		   const struct kc_py_wait *wait, struct kc_runtime_lock *lock)
{
	u64 address = wait->sample->wait->syscall.args[0];
	struct site *site;
	bool is_mutex;

	if (!is_on_futex(wait->sample))
		return false;
	if (is_for_gil(wait, lock))
		return true;
	if (!wait->capture->frames.count || awaits_signal(codes, wait->capture))
		return false;
	is_mutex = kc_sample_read(wait->sample, address - sizeof(address),
				  &address, sizeof(address));
	if (sites->count >= MAX_SITES)
		kc_map_free(sites, free);
	site = kc_map_get_or_add(sites, wait->stack, sizeof(*site));
	/*
	 * A search fails if the lock was freed after the sample was taken, so
	 * try again at the next few waits with the same call stack.
	 */
	if (!site->class && site->searches < MAX_SEARCHES) {
		site->searches++;
		site->class = is_mutex ? class_of_mutex(codes->vm, address) :
					 search_call(codes->vm, wait, address);
	}
	if (site->class)
		*lock = (struct kc_runtime_lock){ .is_python = true,
						  .address = address,
						  .class = site->class };
	return site->class;
}
