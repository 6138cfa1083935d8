// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "system.h"

#define KALLSYMS "/proc/kallsyms"

struct symbol {
	uint64_t address;
	char *name;
};

static struct symbol *symbols;
static size_t nr_symbols;

void check_failed(const char *file, int line, const char *condition)
{
	dprintf(STDOUT_FILENO, "# %s:%d: expected %s (errno: %s)\n", file, line,
		condition, strerror(errno));
	abort();
}

uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * SEC + time.tv_nsec;
}

void pause_for(uint64_t ns)
{
	struct timespec time = { ns / SEC, ns % SEC };

	while (nanosleep(&time, &time))
		CHECK(errno == EINTR);
}

void spin_for(uint64_t ns)
{
	for (uint64_t end = now() + ns; now() < end;)
		;
}

size_t page_size(void)
{
	return sysconf(_SC_PAGESIZE);
}

size_t huge_page_size(void)
{
	return page_size() / sizeof(uint64_t) * page_size();
}

bool can_balance_numa(void)
{
	return !access("/sys/devices/system/node/node1", F_OK) &&
	       !access("/proc/sys/kernel/numa_balancing", F_OK);
}

pid_t own_tid(void)
{
	return syscall(SYS_gettid);
}

uint64_t random_below(uint64_t *state, uint64_t bound)
{
	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	return ((*state ^ *state >> 29) * 0x9e3779b97f4a7c15ULL >> 11) % bound;
}

bool write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	bool written;

	if (fd < 0)
		return false;
	written = write(fd, text, strlen(text)) > 0;
	close(fd);
	return written;
}

bool set_cpu_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online",
		 cpu);
	return write_file(path, online ? "1" : "0");
}

long long read_number(const char *path, const char *label)
{
	FILE *file = fopen(path, "r");
	char line[256];

	CHECK(file);
	do
		CHECK(fgets(line, sizeof(line), file));
	while (strncmp(line, label, strlen(label)) != 0);
	fclose(file);
	return strtoll(line + strlen(label), NULL, 10);
}

void move_to_cgroup(const char *path, pid_t pid)
{
	char file[128], text[16];

	snprintf(file, sizeof(file), "%s/cgroup.procs", path);
	snprintf(text, sizeof(text), "%d", pid);
	/*
	 * The cpu controller of older kernels refuses a process while one of
	 * its threads has been created and not yet woken.
	 */
	AWAIT(write_file(file, text) || (CHECK(errno == EINVAL), false));
}

void pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	CHECK(!sched_setaffinity(0, sizeof(set), &set));
}

void keep_capabilities(uint64_t mask)
{
	struct __user_cap_header_struct header = {
		.version = _LINUX_CAPABILITY_VERSION_3,
	};
	struct __user_cap_data_struct data[2] = {
		{ .effective = mask, .permitted = mask },
		{ .effective = mask >> 32, .permitted = mask >> 32 },
	};

	CHECK(!syscall(SYS_capset, &header, data));
}

static int by_address(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

/* The name that @symbol gets lies in @line. */
static bool read_symbol(FILE *file, char line[static 1024],
			struct symbol *symbol)
{
	if (!fgets(line, 1024, file))
		return false;
	line[strcspn(line, "\n")] = '\0';
	symbol->address = strtoull(line, &symbol->name, 16);
	symbol->name += strlen(" T ");
	return true;
}

void load_kernel_symbols(void)
{
	FILE *file = fopen(KALLSYMS, "r");
	size_t capacity = 1 << 20;
	char line[1024];

	symbols = calloc(capacity, sizeof(*symbols));
	CHECK(file && symbols);
	while (read_symbol(file, line, &symbols[nr_symbols])) {
		symbols[nr_symbols].name = strdup(symbols[nr_symbols].name);
		CHECK(++nr_symbols < capacity);
	}
	fclose(file);
	qsort(symbols, nr_symbols, sizeof(*symbols), by_address);
}

const char *kernel_symbol(uint64_t address)
{
	size_t low = 0;

	if (!symbols)
		load_kernel_symbols();
	for (size_t high = nr_symbols; high - low > 1;) {
		size_t middle = (low + high) / 2;

		if (symbols[middle].address <= address)
			low = middle;
		else
			high = middle;
	}
	return symbols[low].name;
}

uint64_t kernel_address(const char *name)
{
	FILE *file = fopen(KALLSYMS, "r");
	struct symbol symbol = { 0 };
	char line[1024];

	CHECK(file);
	while (read_symbol(file, line, &symbol) &&
	       strcmp(symbol.name, name) != 0)
		symbol.address = 0;
	fclose(file);
	return symbol.address;
}

void enter_scratch(void)
{
	CHECK(!unshare(CLONE_NEWNS));
	CHECK(!mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL));
	CHECK(!mount("scratch", "/tmp", "tmpfs", 0, NULL) && !chdir("/tmp"));
}

void leave_scratch(void)
{
	CHECK(!chdir("/"));
	AWAIT(!umount("/tmp"));
}
