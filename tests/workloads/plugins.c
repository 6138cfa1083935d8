// SPDX-License-Identifier: GPL-2.0-only
/*
 * plugins swap FIRST SECOND: load, run and unload two builds of plugin.c in
 * turn, and print where each was.
 * plugins keep FILE, plugins memfd FILE: run one for ever, from its file or
 * from a copy in memory.
 */
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include "workload.h"

struct plugin {
	void *handle;
	void (*enter)(void);
};

static struct plugin load(const char *path)
{
	void *handle = dlopen(path, RTLD_NOW);

	if (!handle)
		errx(1, "%s", dlerror());
	return (struct plugin){ handle, dlsym(handle, "enter") };
}

static struct plugin load_from_memory(const char *path)
{
	int copy = memfd_create("plugin", 0);
	char name[32];

	if (sendfile(copy, open(path, O_RDONLY), NULL, 1 << 30) <= 0)
		err(1, "%s", path);
	snprintf(name, sizeof(name), "/proc/self/fd/%d", copy);
	return load(name);
}

static NO_FRAME void run_once(const char *path)
{
	struct plugin plugin = load(path);

	printf("at %p\n", plugin.enter);
	plugin.enter();
	dlclose(plugin.handle);
}

static FRAME void run_first(const char *path)
{
	run_once(path);
}

static FRAME void run_second(const char *path)
{
	run_once(path);
}

int main(int argc, char **argv)
{
	struct plugin plugin;

	if (argc == 4) {
		for (int round = 0; round < 3; round++) {
			run_first(argv[2]);
			run_second(argv[3]);
		}
		return 0;
	}
	if (argc != 3)
		errx(2, "wrong usage");
	plugin = strcmp(argv[1], "memfd") ? load(argv[2]) :
					    load_from_memory(argv[2]);
	announce_ready();
	for (;;)
		plugin.enter();
}
