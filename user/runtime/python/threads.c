// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reads the name of a threading.Thread. The outermost frame of such a thread is
 * the method _bootstrap(), whose first local variable is the Thread.
 */
#include "runtime/python/threads.h"

#include "base/clock.h"
#include "base/text.h"
#include "runtime/python/object.h"

#define REFRESH_NS NSEC_PER_SEC
/*
 * The delay before a thread's name is read again after the first failed read.
 * It is short because a new thread may just not have set its _native_id yet,
 * which read_name() checks.
 */
#define RETRY_NS (20 * NSEC_PER_MSEC)
#define MAX_THREADS 16384
/* The offset of an int's digits, from the end of its PyObject header. */
#define INT_DIGITS 8

struct name {
	struct kc_buffer text;
	u64 next_read;
	u32 failures;
};

/*
 * Appends to @out the name of the Thread whose _bootstrap() frame is at @frame.
 * The sampled thread may have exited, and a new thread may have reused the
 * memory of the frame and of the Thread. So this returns true only if the
 * Thread's _native_id is still @tid after the name has been read.
 */
static bool read_name(const struct kc_py_vm *vm, u64 frame, u32 tid,
		      struct kc_buffer *out)
{
	u64 thread = kc_py_word(vm, frame + vm->layout.frame.locals) &
		     ~(u64)vm->layout.tags_references;

	return kc_py_string(vm, kc_py_attribute(vm, thread, "_name"), out) &&
	       (u32)kc_py_word(vm, kc_py_attribute(vm, thread, "_native_id") +
					   vm->header + INT_DIGITS) == tid;
}

static void refresh(struct name *name, const struct kc_py_vm *vm, u64 frame,
		    u32 tid)
{
	KC_BUFFER(text);

	name->next_read = vm->process->time + REFRESH_NS;
	if (read_name(vm, frame, tid, &text)) {
		name->text.size = 0;
		kc_buffer_add_text(&name->text, kc_buffer_text(&text));
	} else if (!name->failures++) {
		name->next_read = vm->process->time + RETRY_NS;
	}
}

const char *kc_py_thread_name(struct kc_map *names, struct kc_py_codes *codes,
			      const struct kc_py_capture *capture)
{
	const struct kc_py_frame *outermost;
	const struct kc_py_code *code;
	struct name *name;

	if (!capture->is_whole || !capture->frames.count || !capture->tid)
		return NULL;
	outermost = &capture->frames.items[capture->frames.count - 1];
	code = kc_py_code_of(codes, outermost);
	if (!code->name ||
	    !kc_ends_with(code->name, "_bootstrap (threading.py)"))
		return NULL;
	if (names->count >= MAX_THREADS)
		kc_py_thread_names_free(names);
	name = kc_map_get_or_add(names, capture->tid, sizeof(*name));
	if (codes->vm->process->time >= name->next_read)
		refresh(name, codes->vm, outermost->address, capture->tid);
	return name->text.size ? kc_buffer_text(&name->text) : NULL;
}

static void free_name(void *name)
{
	kc_buffer_free(&((struct name *)name)->text);
	free(name);
}

void kc_py_thread_names_free(struct kc_map *names)
{
	kc_map_free(names, free_name);
}
