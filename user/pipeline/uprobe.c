// SPDX-License-Identifier: GPL-2.0-only
/* Resolves "-e uprobe:FILE:FUNCTION" to an open file and an offset in it. */
#include "pipeline/uprobe.h"

#include <errno.h>
#include <glob.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/entry.h"
#include "process/access.h"
#include "source/module/uprobe.h"
#include "symbolize/demangle.h"

#define LIBRARY_FOLDERS \
	"/usr/lib/*-linux-gnu:/lib/*-linux-gnu:/usr/lib64:/usr/lib"

struct seeker {
	struct kc_record_sink sink;
	const char *file;
	struct kc_access access;
	int fd;
};

/* Whether the name @file matches @path, as "libc" matches libc.so.6. */
static bool is_called(const char *path, const char *file)
{
	const char *name = kc_base_name(path);

	return kc_starts_with(name, file) &&
	       (!name[strlen(file)] ||
		kc_starts_with(name + strlen(file), ".so"));
}

static void try_mapping(struct kc_record_sink *sink,
			const struct kc_record *record)
{
	struct seeker *seeker = container_of(sink, struct seeker, sink);
	const struct kc_map_record *map =
		kc_record_as(record, struct kc_map_record);
	char *path __autofree = NULL;
	struct kc_mapping mapping;

	if (record->type != KC_RECORD_MAP || seeker->fd >= 0)
		return;
	path = kc_strndup(map->path, kc_path_length(map->path));
	if (strcmp(path, seeker->file) != 0 && !is_called(path, seeker->file))
		return;
	mapping = (struct kc_mapping){ .start = map->start,
				       .end = map->end,
				       .inode = map->inode,
				       .device = map->device,
				       .time = record->time,
				       .path = path };
	seeker->fd = kc_access_mapped_file(&seeker->access, &mapping);
}

/*
 * Opens @file as the process @pid sees it. A file that the process has mapped
 * is preferred, since its path may name a newer file by now.
 */
static int open_in_process(u32 pid, const char *file)
{
	struct seeker seeker = { .sink.put = try_mapping,
				 .file = file,
				 .fd = -ENOENT };

	kc_access_init(&seeker.access, pid, NULL);
	kc_proc_scan(pid, kc_now(), &seeker.sink);
	if (seeker.fd < 0 && file[0] == '/')
		seeker.fd = kc_access_file(&seeker.access, file);
	kc_access_close(&seeker.access);
	return seeker.fd;
}

static int open_matching(const char *folder, const char *file,
			 const char *ending)
{
	char *pattern __autofree = kc_asprintf("%s/%s%s", folder, file, ending);
	glob_t found __cleanup(globfree) = {};

	if (glob(pattern, 0, NULL, &found))
		return -ENOENT;
	return kc_access_own_file(found.gl_pathv[0]);
}

static int open_here(const char *file)
{
	char *folders __autofree = kc_asprintf("%s:" LIBRARY_FOLDERS,
					       getenv("PATH") ?: "/usr/bin");
	int fd = kc_access_own_file(file);

	for (char *rest = folders; fd < 0 && rest && !strchr(file, '/');) {
		const char *folder = strsep(&rest, ":");

		fd = open_matching(folder, file, "");
		if (fd < 0)
			fd = open_matching(folder, file, ".so.*");
	}
	return fd;
}

/*
 * Whether two descriptors seem to be of one file. st_dev is not compared, since
 * containers of one image share its files but each has a different st_dev.
 */
static bool are_alike(int first, int second)
{
	struct stat a, b;

	return !fstat(first, &a) && !fstat(second, &b) &&
	       a.st_ino == b.st_ino && a.st_size == b.st_size;
}

static int open_file(const struct kc_request *request, const char *file,
		     struct kc_profile *notes)
{
	struct kc_ids pids __cleanup(kc_ids_free) = {};
	int first = -ENOENT;

	/*
	 * Search kcollect's own file system if there is no particular process
	 * to look in: with --all, or for a command that kcollect launches.
	 * Until its exec, such a command has only kcollect's mappings.
	 */
	if (request->from_exec || request->all)
		return open_here(file);
	kc_vec_for_each(pid, &request->processes)
		*kc_vec_add(&pids) = *pid;
	if (!request->no_children)
		kc_find_descendants(&request->pids, &pids);
	kc_vec_for_each(pid, &pids) {
		int fd = open_in_process(*pid, file);

		if (first < 0) {
			first = fd;
			continue;
		}
		if (fd >= 0 && !are_alike(first, fd))
			kc_profile_note(
				notes, "probe them in a run of their own",
				"some targets have another file as %s, and were not probed",
				file);
		kc_close(&fd);
	}
	return first < 0 ? open_here(file) : first;
}

static bool is_symbol_of(const char *symbol, const char *function)
{
	KC_BUFFER(name);

	if (!strcmp(symbol, function))
		return true;
	if (!kc_starts_with(symbol, "_Z") && !kc_starts_with(symbol, "_R"))
		return false;
	kc_demangle(&name, symbol);
	return !strcmp(kc_buffer_text(&name), function);
}

static int explain(int err, const char *file, const char *function,
		   struct kc_error *error)
{
	switch (err) {
	case -ENOEXEC:
		return kc_fail(error, err, "name a program or a shared library",
			       "%s is not an ELF file", file);
	case -ENOTUNIQ:
		return kc_fail(error, err,
			       "give one of their symbols, as nm prints it",
			       "%s has several functions called %s", file,
			       function);
	case -EILSEQ:
		return kc_fail(
			error, err, "probe its caller instead",
			"%s in %s starts with an instruction that a uprobe would corrupt",
			function, file);
	case -EXDEV:
		return kc_fail(
			error, err, "probe its caller instead",
			"%s in %s only chooses an implementation at start-up",
			function, file);
	default:
		return kc_fail(error, err, "list its symbols with nm or nm -D",
			       "%s has no function %s", file, function);
	}
}

static int resolve(struct kc_request *request, struct kc_event *event,
		   struct kc_profile *notes, struct kc_error *error)
{
	const char *text = kc_event_probe_point(event);
	char *file __autofree = kc_strndup(text, strcspn(text, ":"));
	const char *function = text + strlen(file) + 1;
	int fd = open_file(request, file, notes), err;

	if (fd < 0)
		return kc_fail(
			error, fd,
			"give the path of a program or library, as the target sees it",
			"cannot find %s for a uprobe", file);
	*kc_vec_add(&request->files) = fd;
	event->counters.items[0].config[0] = fd;
	err = kc_function_entry(fd, function, is_symbol_of,
				&event->counters.items[0].config[1]);
	if (!err && kc_uprobe_is_unsafe(fd, event->counters.items[0].config[1]))
		err = -EILSEQ;
	return err ? explain(err, file, function, error) : 0;
}

int kc_resolve_uprobes(struct kc_request *request, struct kc_profile *notes,
		       struct kc_error *error)
{
	int err = 0;

	for (u32 i = 0; i < request->event_count && !err; i++)
		if (request->events[i].mechanism == KC_BY_UPROBE)
			err = resolve(request, &request->events[i], notes,
				      error);
	return err;
}
