// SPDX-License-Identifier: GPL-2.0-only
/*
 * dumper [FAULT]: a toy JIT with a jitdump. Every few milliseconds it puts new
 * code at the same address, and calls it from a function of the same name:
 * "even" from run_even(), "odd" from run_odd(), and "odd" again from
 * run_moved() once it has moved. "mapped" is only in its perf map.
 */
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "toy_code.h"
#include "workload.h"

#define SLOT_BYTES 64

enum {
	LOAD,
	MOVE,
	DEBUG_INFO,
	UNKNOWN = 99
};

static const char *fault = "";
static FILE *dump;

static void put_record(uint32_t id, const void *body, uint32_t size)
{
	struct {
		uint32_t id, size;
		uint64_t time;
	} head = { id, sizeof(head) + size, now(CLOCK_MONOTONIC) };

	if (!strcmp(fault, "wall-clock"))
		head.time = now(CLOCK_REALTIME);
	if (!strcmp(fault, "no-clock"))
		head.time = 1;
	fwrite(&head, sizeof(head), 1, dump);
	fwrite(body, size, 1, dump);
	if (strcmp(fault, "buffered") != 0)
		fflush(dump);
}

/* Its first instruction has @line, and its loop the next. */
static void load(const char *start, const char *name, uint32_t line)
{
	struct {
		const char *start;
		uint64_t count;
		struct {
			const char *address;
			uint32_t line, column;
			char file[7];
		} __attribute__((packed)) lines[2];
	} info = { start,
		   2,
		   { { start, line, 0, "toy.js" },
		     { start + 4, line + 1, 0, "\xff" } } };
	struct {
		uint32_t pid, tid;
		const char *vma, *start;
		uint64_t size, index;
		char name_and_code[48];
	} record = { getpid(), getpid(), start, start, sizeof(code), 0, "" };

	memcpy(stpcpy(record.name_and_code, name) + 1, code, sizeof(code));
	put_record(DEBUG_INFO, &info, sizeof(info));
	put_record(LOAD, &record, sizeof(record));
}

static void move(const char *from, const char *to)
{
	uintptr_t record[] = {
		0, (uintptr_t)to, (uintptr_t)from, (uintptr_t)to, sizeof(code),
		0
	};

	put_record(MOVE, record, sizeof(record));
}

#define RUNNER(name)                              \
	static FRAME void name(char *start)       \
	{                                         \
		((void (*)(long))start)(2000000); \
	}
RUNNER(run_even)
RUNNER(run_odd)
RUNNER(run_moved)
RUNNER(run_mapped)

static void open_dump(void)
{
	uint32_t header[10] = { 0x4a695444, 1, sizeof(header), 0, 0, getpid() };
	char path[32];

	snprintf(path, sizeof(path), "jit-%d.dump", getpid());
	dump = fopen(path, "w+");
	fwrite(header, sizeof(header), 1, dump);
	put_record(UNKNOWN, "skip me", 7);
	if (!strcmp(fault, "short-record"))
		put_record(LOAD, "", 1);
	(void)mmap(NULL, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump),
		   0);
}

/* Leaves the file as it is for good, and runs code that it lacks as well. */
static void stop_writing(char *slots)
{
	static const char zeros[16];

	load(slots, "even", 10);
	fwrite(zeros, !strcmp(fault, "cut") ? 5 : sizeof(zeros), 1, dump);
	fflush(dump);
	dump = fopen("/dev/null", "w");
}

int main(int argc, char **argv)
{
	char *slots = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
			   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char *moved = slots + SLOT_BYTES, *mapped = moved + SLOT_BYTES,
	     path[32];
	struct pollfd input = { .fd = STDIN_FILENO, .events = POLLIN };

	fault = argc > 1 ? argv[1] : "";
	for (char *slot = slots; slot <= mapped; slot += SLOT_BYTES)
		memcpy(slot, code, sizeof(code));
	__builtin___clear_cache(slots, mapped + SLOT_BYTES);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	write_map(path, mapped, "mapped");
	open_dump();
	if (!strcmp(fault, "cut") || !strcmp(fault, "zeros"))
		stop_writing(slots);
	if (!strcmp(fault, "buffered"))
		load(slots, "even", 10);
	announce_ready();
	while (!strcmp(fault, "buffered") && !poll(&input, 1, 0))
		run_even(slots);
	while (!poll(&input, 1, 0)) {
		load(slots, "even", 10);
		run_even(slots);
		load(slots, "odd", 20);
		run_odd(slots);
		move(slots, moved);
		run_moved(moved);
		run_mapped(mapped);
	}
	return unlink(path);
}
