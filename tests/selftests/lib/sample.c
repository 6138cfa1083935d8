// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "sample.h"

#define KNOWN_FLAGS                                                          \
	(KC_SAMPLE_STACK_CUT | KC_SAMPLE_FOREIGN_STACK | KC_SAMPLE_NO_USER | \
	 KC_SAMPLE_KERNEL_CUT | KC_SAMPLE_STACKLESS | KC_SAMPLE_CHAIN_CUT)

static bool is_kernel_address(uint64_t address)
{
	return address >> 48 == 0xffff;
}

static bool is_zero(const void *memory, size_t size)
{
	const unsigned char *bytes = memory;

	return !size || (!bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
}

static void parse_kernel(struct sample *sample,
			 const struct kc_kernel_stack *stack)
{
	CHECK(!sample->kernel && !sample->regs && !stack->header.flags);
	CHECK(sample->fixed->context != KC_CONTEXT_USER);
	sample->kernel = stack->pc;
	sample->kernel_frames = (stack->header.size - sizeof(*stack)) / 8;
	CHECK(sample->kernel_frames);
	for (size_t i = 0; i < sample->kernel_frames; i++)
		CHECK(is_kernel_address(stack->pc[i]));
}

static void parse_regs(struct sample *sample, const struct kc_user_regs *regs)
{
	CHECK(!sample->regs && !regs->header.flags);
	CHECK(regs->header.size == sizeof(*regs) + regs->count * sizeof(__u64));
	CHECK(regs->abi >= KC_REGS_X86_64 && regs->abi <= KC_REGS_ARM32);
	CHECK(regs->count == (regs->abi == KC_REGS_ARM32 ? 15 : NR_REGS));
	sample->regs = regs;
}

static void count_chain_read(struct sample *sample,
			     const struct kc_user_memory *run)
{
	if (!sample->nr_chain_reads++)
		sample->first_chain_read = run;
	sample->chain_bytes += run->length;
	CHECK(sample->thread_pointer);
	CHECK(sample->nr_chain_reads <= KC_MAX_CHAIN_READS);
	CHECK(sample->chain_bytes <= KC_MAX_CHAIN_BYTES);
}

static void parse_memory(struct sample *sample,
			 const struct kc_user_memory *run)
{
	size_t room = run->header.size - sizeof(*run);

	CHECK(sample->regs && sample->nr_runs < MAX_RUNS);
	CHECK(run->header.size > sizeof(*run));
	CHECK(run->length <= room && room - run->length < 8);
	CHECK(is_zero(run->bytes + run->length, room - run->length));
	CHECK(!(run_end(run) >> 56));
	if (run->header.flags == (KC_MEMORY_SIDE_READ | KC_MEMORY_CHAIN)) {
		count_chain_read(sample, run);
		return;
	}
	CHECK(!sample->nr_chain_reads);
	if (run->header.flags) {
		CHECK(run->header.flags == KC_MEMORY_SIDE_READ);
		CHECK(run->length <= KC_MAX_SIDE_BYTES);
	} else {
		CHECK(sample->nr_stack_runs == sample->nr_runs);
		sample->nr_stack_runs++;
		sample->stack_bytes += run->length;
	}
	sample->runs[sample->nr_runs++] = run;
}

static void parse_wait(struct sample *sample, const struct kc_wait *wait)
{
	uint16_t flags = wait->header.flags;
	size_t name = strnlen(wait->waker_comm, KC_NAME_LEN);

	CHECK(wait->header.size == sizeof(*wait));
	CHECK(wait->call_age_us <= wait->start / USEC);
	CHECK(wait->first_try <= wait->start && wait->start <= wait->woken);
	CHECK(wait->woken <= wait->end &&
	      wait->end <= sample->fixed->header.time);
	CHECK(wait->throttled <= wait->end - wait->woken);
	CHECK(sample->fixed->weight ==
	      wait->blocked_weight + wait->ready_weight);
	CHECK(!(flags & KC_WAIT_ONGOING) || !sample->fixed->weight);
	CHECK((flags & KC_WAIT_WOKEN) ||
	      !(wait->blocked_weight || wait->wakeup || wait->waker_tid));
	CHECK(name < KC_NAME_LEN);
	CHECK(is_zero(wait->waker_comm + name, KC_NAME_LEN - name));
	sample->wait = wait;
}

static void parse_file(struct sample *sample, const struct kc_file *file)
{
	size_t room = file->header.size - sizeof(*file);
	size_t length, name;

	CHECK(file->header.size > sizeof(*file) && room <= KC_MAX_PATH_BYTES);
	CHECK(sample->call ||
	      (sample->wait && sample->wait->woken > sample->wait->start));
	length = strnlen(file->path, room);
	CHECK(length < room && room - length <= 8);
	CHECK(is_zero(file->path + length, room - length));
	name = strnlen(file->device_name, sizeof(file->device_name));
	CHECK(name && name < sizeof(file->device_name));
	CHECK(is_zero(file->device_name + name,
		      sizeof(file->device_name) - name));
	CHECK(file->mount_root <= length && !file->reserved);
	CHECK(file->role <= KC_SOCKET_CONNECTED);
	CHECK(file->header.flags < 2 * KC_FILE_MOUNTED);
	sample->file = file;
}

static void parse_callers(struct sample *sample,
			  const struct kc_callers *callers)
{
	size_t bytes = callers->header.size - sizeof(*callers);

	sample->callers = callers->caller;
	sample->nr_callers = bytes / sizeof(*sample->callers);
	CHECK(!(bytes % sizeof(*sample->callers)));
	CHECK(sample->nr_callers && sample->nr_callers <= KC_MAX_CALLERS);
	for (size_t i = 0; i < sample->nr_callers; i++)
		CHECK(!is_kernel_address(sample->callers[i].function) &&
		      sample->callers[i].flags <= KC_CALLER_PROBED);
}

static void parse_precise(struct sample *sample,
			  const struct kc_precise *precise)
{
	CHECK(precise->header.size == sizeof(*precise));
	if (precise->header.flags == KC_PRECISE_KERNEL)
		CHECK(!precise->pc || is_kernel_address(precise->pc));
	else
		CHECK(!precise->header.flags &&
		      !is_kernel_address(precise->pc));
	sample->precise = precise;
}

static void parse_section(struct sample *sample, const void *section)
{
	const struct kc_section *header = section;

	if (header->kind == KC_SECTION_WAIT) {
		parse_wait(sample, section);
	} else if (header->kind == KC_SECTION_WAKEUP) {
		sample->wakeup = section;
		CHECK(header->size == sizeof(*sample->wakeup));
		CHECK(sample->wakeup->id && !sample->fixed->weight);
	} else if (header->kind == KC_SECTION_CALL) {
		sample->call = section;
		CHECK(header->size == sizeof(*sample->call));
		CHECK(sample->call->row < KC_SYSCALL_ROWS);
		CHECK(sample->fixed->weight ==
		      sample->call->calls * sample->call->length);
	} else if (header->kind == KC_SECTION_ALLOCATION) {
		sample->allocation = section;
		CHECK(header->size == sizeof(*sample->allocation));
		CHECK(sample->allocation->size &&
		      sample->allocation->size <= sample->fixed->weight);
	} else if (header->kind == KC_SECTION_FILE) {
		parse_file(sample, section);
	} else if (header->kind == KC_SECTION_PRECISE) {
		parse_precise(sample, section);
	} else if (header->kind == KC_SECTION_CALLERS) {
		parse_callers(sample, section);
	} else if (header->kind == KC_SECTION_TIMES) {
		sample->times = section;
		CHECK(header->size == sizeof(*sample->times));
	} else if (header->kind == KC_SECTION_THREAD_POINTER) {
		sample->thread_pointer = section;
		CHECK(header->size == sizeof(*sample->thread_pointer));
	} else if (header->kind == KC_SECTION_KERNEL_STACK) {
		parse_kernel(sample, section);
	} else if (header->kind == KC_SECTION_USER_REGS) {
		parse_regs(sample, section);
	} else {
		CHECK(header->kind == KC_SECTION_USER_MEMORY);
		parse_memory(sample, section);
	}
}

void sample_parse(struct sample *sample, const struct kc_record *record)
{
	const struct kc_sample *fixed = (const struct kc_sample *)record;
	size_t name = strnlen(fixed->comm, KC_NAME_LEN);
	const struct kc_section *section;

	*sample = (struct sample){ .fixed = fixed, .flags = record->flags };
	CHECK(record->size >= sizeof(*fixed) &&
	      !(record->flags & ~KNOWN_FLAGS));
	CHECK(fixed->fixed_size == sizeof(*fixed));
	CHECK(fixed->event < KC_MAX_EVENTS && fixed->context <= KC_CONTEXT_NMI);
	CHECK(name < KC_NAME_LEN);
	CHECK(is_zero(fixed->comm + name, KC_NAME_LEN - name));

	for (size_t at = sizeof(*fixed); at < record->size;
	     at += section->size) {
		section = (const void *)((const char *)record + at);
		CHECK(section->size >= sizeof(*section) &&
		      !(section->size % 8));
		CHECK(section->size <= record->size - at);
		parse_section(sample, section);
	}
	CHECK((fixed->pid && fixed->tid) || sample->wakeup ||
	      !strncmp(fixed->comm, "swapper/", strlen("swapper/")));
	CHECK(fixed->weight || sample->wait || sample->wakeup);
	CHECK(!sample->file || sample->regs);
	CHECK(!sample->thread_pointer ==
	      !(sample->regs && sample->regs->abi == NATIVE_ABI));
	CHECK(!fixed->detail || sample->allocation);
	if (record->flags & KC_SAMPLE_STACKLESS)
		CHECK(record->flags == KC_SAMPLE_STACKLESS && !sample->regs &&
		      !sample->kernel && !sample->wakeup);
	else
		CHECK(!sample->regs == !!(record->flags & KC_SAMPLE_NO_USER));
}

uint64_t sample_sp(const struct sample *sample)
{
	return sample->regs
		->reg[sample->regs->abi == KC_REGS_ARM32 ? 13 : SP_REG];
}

const struct kc_user_memory *sample_chain_read(const struct sample *sample,
					       size_t index)
{
	const struct kc_user_memory *run = sample->first_chain_read;

	CHECK(index < sample->nr_chain_reads);
	while (index--)
		run = (const void *)((const char *)run + run->header.size);
	return run;
}

uint64_t run_end(const struct kc_user_memory *run)
{
	return run->address + run->length;
}

int sample_find_frame(const struct sample *sample, const char *part)
{
	for (size_t i = 0; i < sample->kernel_frames; i++) {
		/* A return address can lie just beyond its function. */
		if (strstr(kernel_symbol(sample->kernel[i] - !!i), part))
			return i;
	}
	return -1;
}
