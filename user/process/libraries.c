// SPDX-License-Identifier: GPL-2.0-only
/* Lists the program and the shared libraries of a command, as ldd does. */
#include "process/libraries.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/entry.h"

#define MAX_LISTING_BYTES BIT(20)
#define MAX_SCRIPT_DEPTH 4
#define SCRIPT_LINE_BYTES 256

static char *find_in_path(const char *command)
{
	char *folders __autofree = kc_strdup(getenv("PATH") ?: "/bin:/usr/bin");

	for (char *rest = folders; rest && !strchr(command, '/');) {
		const char *folder = strsep(&rest, ":");
		char *path =
			kc_asprintf("%s/%s", *folder ? folder : ".", command);
		int fd __autoclose = kc_access_own_file(path);

		if (fd >= 0 && !access(path, X_OK))
			return path;
		free(path);
	}
	return kc_strdup(command);
}

static char *interpreter_of_script(int fd)
{
	char line[SCRIPT_LINE_BYTES] = "";
	const char *start;

	if (pread(fd, line, sizeof(line) - 1, 0) < 0 ||
	    !kc_starts_with(line, "#!"))
		return NULL;
	start = line + 2 + strspn(line + 2, " \t");
	return kc_strndup(start, strcspn(start, " \t\n"));
}

/* The loaders of glibc and of musl both know --list. */
static void run_loader(char *loader, char *program, struct kc_buffer *listing)
{
	char option[] = "--list";
	char *const argv[] = { loader, option, program, NULL };

	kc_read_output(argv, environ, MAX_LISTING_BYTES, listing);
}

/*
 * Adds the paths in @listing, the output of the loader's --list. A line is
 * "NAME => PATH (ADDRESS)" or "PATH (ADDRESS)".
 */
static void add_listed(struct kc_paths *paths, char *listing)
{
	while (listing) {
		const char *line = strsep(&listing, "\n");
		const char *arrow = strstr(line, " => ");
		const char *path = arrow ? arrow + strlen(" => ") :
					   line + strspn(line, " \t");
		const char *end = strstr(path, " (0x");

		if (end && memchr(path, '/', end - path))
			*kc_vec_add(paths) = kc_strndup(path, end - path);
	}
}

static void add_program(struct kc_paths *paths, char *path, int scripts_left)
{
	int fd __autoclose = kc_access_own_file(path);
	char *script_runner __autofree = interpreter_of_script(fd);
	char *loader __autofree = NULL, *real __autofree = NULL;
	KC_BUFFER(listing);

	if (script_runner && scripts_left)
		add_program(paths, script_runner, scripts_left - 1);
	if (script_runner || fd < 0)
		return;

	*kc_vec_add(paths) = kc_strdup(path);
	loader = kc_elf_interpreter(fd);
	/*
	 * When a program is executed, $ORIGIN is its folder after symbolic
	 * links are resolved, but the loader's --list does not resolve them. So
	 * give the loader the resolved path.
	 */
	real = realpath(path, NULL);
	if (loader && real)
		run_loader(loader, real, &listing);
	add_listed(paths, kc_buffer_text(&listing));
}

static void add_command(struct kc_paths *paths, const char *command)
{
	char *path __autofree = find_in_path(command);

	add_program(paths, path, MAX_SCRIPT_DEPTH);
}

static bool wants(const struct kc_file_visitor *visitor, const char *path)
{
	return !visitor->wants || visitor->wants(path);
}

static void visit_once(struct kc_file_visitor *visitor, int fd,
		       const char *path, struct kc_access *access)
{
	struct stat status;

	if (!fstat(fd, &status) &&
	    kc_map_put(&visitor->seen,
		       kc_hash_mix(kc_hash_u64(status.st_dev), status.st_ino),
		       visitor))
		close(fd);
	else
		visitor->visit(visitor, fd, path, access);
}

void kc_visit_mapping(struct kc_file_visitor *visitor,
		      struct kc_process *process,
		      const struct kc_mapping *mapping)
{
	if (mapping && mapping->inode && wants(visitor, mapping->path))
		visit_once(visitor,
			   kc_access_mapped_file(&process->access, mapping),
			   mapping->path, &process->access);
}

static void visit_process(struct kc_file_visitor *visitor, u32 pid)
{
	struct kc_process process;
	struct kc_host host;

	kc_host_init(&host, NULL, NULL);
	kc_process_init(&process, &host, pid);
	kc_process_scan(&process);
	kc_vec_for_each(mapping, &process.mappings) {
		kc_visit_mapping(visitor, &process, mapping->original);
		kc_visit_mapping(visitor, &process, mapping);
	}
	kc_process_free(&process);
	kc_host_free(&host);
}

void kc_visit_files(struct kc_file_visitor *visitor, const struct kc_ids *pids,
		    const char *command)
{
	struct kc_paths paths __cleanup(kc_paths_free) = {};

	if (command)
		add_command(&paths, command);
	kc_vec_for_each(path, &paths)
		if (wants(visitor, *path))
			visit_once(visitor, kc_access_own_file(*path), *path,
				   NULL);
	for (size_t i = 0; !command && i < pids->count; i++)
		visit_process(visitor, pids->items[i]);
}
