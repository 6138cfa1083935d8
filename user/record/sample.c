// SPDX-License-Identifier: GPL-2.0-only
/* Validates the sections of a sample, and reads its copies of user memory. */
#include "record/sample.h"

#include <string.h>

#define section_as(section, type) container_of(section, const type, header)

static bool parse_regs(struct kc_sample_view *view,
		       const struct kc_user_regs *regs)
{
	view->regs = regs;
	return regs->header.size >= sizeof(*regs) &&
	       regs->count <= (regs->header.size - sizeof(*regs)) / sizeof(u64);
}

static bool parse_memory(struct kc_sample_view *view,
			 const struct kc_user_memory *memory)
{
	if (memory->header.size < sizeof(*memory) ||
	    memory->length > memory->header.size - sizeof(*memory) ||
	    memory->address + memory->length < memory->address)
		return false;
	*kc_vec_add(&view->memory) = (struct kc_range){ memory->address,
							memory->length,
							memory->bytes };
	view->chain_reads += !!(memory->header.flags & KC_MEMORY_CHAIN);
	return true;
}

static bool parse_thread_pointer(struct kc_sample_view *view,
				 const struct kc_thread_pointer *pointer)
{
	if (pointer->header.size < sizeof(*pointer))
		return false;
	view->thread_pointer = pointer->address;
	return true;
}

static bool parse_wait(struct kc_sample_view *view, const struct kc_wait *wait)
{
	view->wait = wait;
	return wait->header.size >= sizeof(*wait) &&
	       wait->first_try <= wait->start && wait->start <= wait->woken &&
	       wait->woken <= wait->end &&
	       wait->throttled <= wait->end - wait->woken &&
	       wait->call_age_us <= wait->start / 1000;
}

static bool parse_file(struct kc_sample_view *view, const struct kc_file *file)
{
	const char *end;

	view->file = file;
	if (file->header.size < sizeof(*file))
		return false;
	end = memchr(file->path, '\0', file->header.size - sizeof(*file));
	return end && file->mount_root <= end - file->path &&
	       memchr(file->device_name, '\0', sizeof(file->device_name));
}

/*
 * The section may end before the counts of reads and writes, since version 1.0
 * of the kernel module's ABI did not have them.
 */
static bool parse_times(struct kc_sample_view *view,
			const struct kc_section *section)
{
	view->times = section_as(section, struct kc_times);
	return section->size >= (section->flags & KC_TIMES_IO_COUNTS ?
					 sizeof(struct kc_times) :
					 offsetof(struct kc_times, reads));
}

static const u64 *parse_addresses(const struct kc_section *section, u32 *depth)
{
	*depth = (section->size - sizeof(struct kc_kernel_stack)) / sizeof(u64);
	return section_as(section, struct kc_kernel_stack)->pc;
}

static bool parse_section(struct kc_sample_view *view,
			  const struct kc_section *section)
{
	switch (section->kind) {
	case KC_SECTION_KERNEL_STACK:
		view->kernel = parse_addresses(section, &view->kernel_depth);
		return true;
	case KC_SECTION_CALLCHAIN:
		view->callchain =
			parse_addresses(section, &view->callchain_depth);
		return true;
	case KC_SECTION_USER_REGS:
		return parse_regs(view,
				  section_as(section, struct kc_user_regs));
	case KC_SECTION_USER_MEMORY:
		return parse_memory(view,
				    section_as(section, struct kc_user_memory));
	case KC_SECTION_THREAD_POINTER:
		return parse_thread_pointer(
			view, section_as(section, struct kc_thread_pointer));
	case KC_SECTION_TIMES:
		return parse_times(view, section);
	case KC_SECTION_FILE:
		return parse_file(view, section_as(section, struct kc_file));
	case KC_SECTION_WAIT:
		return parse_wait(view, section_as(section, struct kc_wait));
	case KC_SECTION_CALL:
		view->call = section_as(section, struct kc_call);
		return section->size >= sizeof(*view->call);
	case KC_SECTION_ALLOCATION:
		view->allocation = section_as(section, struct kc_allocation);
		return section->size >= sizeof(*view->allocation) &&
		       view->allocation->size;
	case KC_SECTION_CALLERS:
		view->callers = section_as(section, struct kc_callers)->caller;
		view->caller_count = (section->size - sizeof(*section)) /
				     sizeof(*view->callers);
		return view->caller_count <= KC_MAX_CALLERS;
	case KC_SECTION_PRECISE:
		view->precise = section_as(section, struct kc_precise);
		return section->size >= sizeof(*view->precise);
	case KC_SECTION_WAKEUP:
		view->wakeup = section_as(section, struct kc_wakeup);
		return section->size >= sizeof(*view->wakeup);
	default:
		return true;
	}
}

bool kc_sample_parse(struct kc_sample_view *view,
		     const struct kc_record *record)
{
	const struct kc_sample *head = kc_record_as(record, struct kc_sample);
	size_t at = head->fixed_size;

	*view = (struct kc_sample_view){ .head = head, .memory = view->memory };
	view->memory.count = 0;
	if (at < sizeof(*head) || at > record->size || at % 8)
		return false;
	while (at < record->size) {
		const struct kc_section *section =
			(const struct kc_section *)((const u8 *)record + at);

		if (!section->size || section->size % 8 ||
		    section->size > record->size - at)
			return false;
		if (!parse_section(view, section))
			return false;
		at += section->size;
	}
	return true;
}

void kc_sample_view_free(struct kc_sample_view *view)
{
	kc_vec_free(&view->memory);
}

const struct kc_range *kc_sample_find(const struct kc_sample_view *view,
				      u64 address, size_t size)
{
	kc_vec_for_each(range, &view->memory) {
		if (size <= range->length &&
		    address - range->address <= range->length - size)
			return range;
	}
	return NULL;
}

bool kc_sample_read(const struct kc_sample_view *view, u64 address, void *out,
		    size_t size)
{
	const struct kc_range *range = kc_sample_find(view, address, size);

	if (range)
		memcpy(out, range->bytes + (address - range->address), size);
	return range;
}
