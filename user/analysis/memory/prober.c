// SPDX-License-Identifier: GPL-2.0-only
/*
 * Examines the files that the profiled processes map, and has the kernel module
 * put uprobes on the allocators in them. "The unwinder" here is the one that
 * C++ exceptions use, _Unwind_RaiseException().
 */
#include "analysis/memory/prober.h"

#include <errno.h>

#include "analysis/memory/allocators.h"
#include "analysis/memory/hazards.h"
#include "base/file.h"
#include "base/text.h"
#include "elf/entry.h"
#include "process/libraries.h"
#include "source/module/device.h"

#define JVM_FOLDER "/usr/lib/jvm/java-"
#define MAX_WAITING_FILES 256

/* A file that has been examined, and not yet probed. */
struct file {
	int fd;
	char *path;
	u64 mapped_at;
	bool is_jvm, is_go, is_foreign;
	struct kc_allocators java, native;
};

struct kc_prober {
	struct kc_source *source;
	const struct kc_request *request;
	const struct kc_debug_options *debug;
	/* The events "alloc" and "nativemem"; each is NULL if not recorded. */
	const struct kc_event *java, *native;
	bool leaks;
	struct kc_file_visitor visitor;
	/*
	 * The files that have yet to be probed. See awaits_unwinder() for why
	 * one that is mapped after sampling began may have to wait.
	 */
	KC_VEC(struct file) files;
	char *unread; /* the first file that could not be examined */
	bool found_jvm, found_allocator, found_unwinder, found_exceptions;
};

int kc_prober_check_targets(const struct kc_request *request,
			    struct kc_error *error)
{
	const struct kc_event *event = kc_request_memory(request);

	if (event && kc_request_is_wide(request))
		return kc_fail_usage(
			error, "give --pid, --name or -- COMMAND",
			"%s slows each allocation of its targets, so it is not for --all or --cgroup",
			event->name);
	if (request->tids.count && kc_request_event(request, KC_ROLE_LEAKS))
		return kc_fail_usage(
			error, "give --pid rather than --tid",
			"--leaks must see every thread, since any may free a block");
	return 0;
}

static bool is_jvm(const char *path)
{
	return kc_starts_with(kc_base_name(path), "libjvm.so");
}

static void examine(struct kc_prober *prober, struct file *file,
		    const struct kc_binary *binary)
{
	file->is_go = kc_binary_is_go(binary);
	file->is_foreign = !kc_binary_is_native(binary);
	file->is_jvm = prober->java && is_jvm(file->path);
	if (file->is_foreign)
		return;

	if (file->is_jvm)
		kc_find_java_allocators(&file->java, binary);
	if (prober->native)
		kc_find_native_allocators(&file->native, binary, prober->leaks);
	prober->found_unwinder |= file->native.unwinds;
	prober->found_exceptions |= file->native.has_exceptions;
}

static void note_unread(struct kc_prober *prober, const char *path)
{
	if (!prober->unread)
		prober->unread = kc_strdup(path);
}

static void add_file(struct kc_file_visitor *visitor, int fd, const char *path,
		     struct kc_access *access)
{
	struct kc_prober *prober =
		container_of(visitor, struct kc_prober, visitor);
	struct kc_binary *binary;
	struct kc_host host;
	struct file *file;

	if (fd < 0 && strstr(path, ".so"))
		note_unread(prober, path);
	if (fd < 0)
		return;
	file = kc_vec_add(&prober->files);
	*file = (struct file){ .fd = fd,
			       .path = kc_strndup(path, kc_path_length(path)) };

	/*
	 * A struct kc_host caches the binaries that it reads. Use a temporary
	 * one, since few of these files will be needed again for unwinding.
	 */
	kc_host_init(&host, NULL, NULL);
	host.debug = *prober->debug;
	binary = kc_host_binary_in_file(&host, fd, file->path, access).binary;
	if (binary)
		examine(prober, file, binary);
	else if (strstr(path, ".so"))
		note_unread(prober, path);
	kc_host_free(&host);
}

struct kc_prober *kc_prober_create(struct kc_source *source,
				   const struct kc_request *request,
				   const struct kc_debug_options *debug)
{
	const struct kc_event *leaks = kc_request_event(request, KC_ROLE_LEAKS);
	struct kc_prober prober = {
		.source = source,
		.request = request,
		.debug = debug,
		.java = kc_request_event(request, KC_ROLE_ALLOC),
		.native = leaks ?: kc_request_event(request, KC_ROLE_NATIVEMEM),
		.leaks = leaks,
		.visitor.visit = add_file,
	};

	if (!prober.native)
		prober.visitor.wants = is_jvm;
	return kc_memdup(&prober, sizeof(prober));
}

static void free_files(struct kc_prober *prober)
{
	kc_vec_for_each(file, &prober->files) {
		close(file->fd);
		free(file->path);
		kc_vec_free(&file->java.probes);
		kc_vec_free(&file->native.probes);
	}
	kc_vec_free(&prober->files);
}

static int explain_stripped_jvm(const char *path, struct kc_error *error)
{
	unsigned long release =
		kc_starts_with(path, JVM_FOLDER) ?
			strtoul(path + strlen(JVM_FOLDER), NULL, 10) :
			0;

	kc_error_set(error, "-e alloc needs the symbols of %s, which has none",
		     path);
	if (release > 1)
		kc_error_remedy(
			error,
			"install openjdk-%lu-dbg (Debian, Ubuntu) or java-%lu-openjdk-headless-debuginfo (Fedora, RHEL)",
			release, release);
	else
		kc_error_remedy(
			error,
			"install the JDK's debug package, such as openjdk-17-dbg, or give --debug-dir");
	return -ENOENT;
}

/*
 * Whether @file cannot be probed yet. An exception must not unwind through a
 * uretprobe, and the kernel module can prevent that only if the unwinder is
 * probed too. So an operator new that can throw waits until the unwinder is
 * found. A program with no C++ runtime need not wait: there, mimalloc's
 * operator new aborts instead of throwing.
 */
static bool awaits_unwinder(const struct kc_prober *prober,
			    const struct file *file)
{
	return prober->leaks && file->native.throws &&
	       prober->found_exceptions && !prober->found_unwinder;
}

static int check_file(const struct kc_prober *prober, const struct file *file,
		      struct kc_error *error)
{
	if (file->is_foreign)
		return kc_fail(
			error, -ENOEXEC, "profile a 64-bit build",
			"allocations cannot be followed in %s, which is for another kind of processor",
			file->path);
	if (file->is_jvm && !file->java.allocates)
		return explain_stripped_jvm(file->path, error);
	if (!prober->leaks)
		return 0;

	if (file->is_go)
		return kc_refuse_leaks(error, file->path,
				       "is a Go program, whose stacks move");
	if (file->native.signs_returns)
		return kc_refuse_leaks(
			error, file->path,
			"signs its return addresses, and its operator new may throw");
	if (awaits_unwinder(prober, file))
		return kc_refuse_leaks(
			error, file->path,
			"has an operator new that may throw, and no symbol shows the unwinder");
	return 0;
}

/*
 * The order in which probes are set. The probes on functions that unwind or
 * switch stacks must be in place before any uretprobe is. Frees come before
 * allocations, since a block whose free was missed would show as a leak.
 */
enum phase {
	UNWIND_HOOKS,
	FREES,
	ALLOCATIONS,
	PHASES
};

static enum phase phase_of(const struct kc_probe_spec *spec)
{
	if (spec->kind == KC_PROBE_LEAVE)
		return UNWIND_HOOKS;
	return spec->kind == KC_PROBE_FREE || spec->kind == KC_PROBE_MUNMAP ?
		       FREES :
		       ALLOCATIONS;
}

static int explain_refusal(int err, const struct file *file, u64 offset,
			   struct kc_error *error)
{
	if (err == -EPERM)
		return kc_fail(error, err, "run kcollect as root, with sudo",
			       "no permission to probe %s", file->path);
	if (err == -EADDRINUSE)
		return kc_fail_shared_probe(error);
	if (err == -EINVAL && file->native.allocates)
		return kc_fail(error, err,
			       "load the module of the collector's release",
			       "the module refuses a probe in %s", file->path);
	if (err == -ERANGE)
		return kc_fail(error, err, "profile fewer programs at once",
			       "%s is over the limit of %d probes", file->path,
			       KC_MAX_PROBES);
	return kc_fail(error, err,
		       "check that the file is on an ordinary file system",
		       "the kernel cannot probe %s at 0x%llx: %s", file->path,
		       offset, strerror(-err));
}

static int set_probes(struct kc_prober *prober, const struct file *file,
		      const struct kc_event *event, enum phase phase,
		      struct kc_error *error)
{
	const struct kc_allocators *found =
		event == prober->java ? &file->java : &file->native;

	kc_vec_for_each(probe, &found->probes) {
		struct kc_probe_spec spec = *probe;
		int err;

		if (!event || phase_of(probe) != phase)
			continue;

		spec.event = event - prober->request->events;
		spec.fd = file->fd;
		err = prober->source->ops->add_probe(prober->source, &spec);
		/* -EBADFD: sampling stopped while this file was examined. */
		if (err && err != -EEXIST && err != -EBADFD)
			return explain_refusal(err, file, spec.offset, error);
	}
	return 0;
}

static int probe_files(struct kc_prober *prober, struct kc_error *error)
{
	int err = 0;

	kc_vec_for_each(file, &prober->files) {
		prober->found_jvm |= file->is_jvm;
		prober->found_allocator |= file->native.allocates;
	}
	kc_vec_for_each(file, &prober->files)
		err = err ?: check_file(prober, file, error);

	for (enum phase phase = UNWIND_HOOKS; phase < PHASES; phase++) {
		kc_vec_for_each(file, &prober->files) {
			err = err   ?:
				      set_probes(prober, file, prober->native,
						 phase, error);
			err = err   ?:
				      set_probes(prober, file, prober->java,
						 phase, error);
		}
	}
	return err;
}

int kc_prober_start(struct kc_prober *prober, const char *command,
		    struct kc_error *error)
{
	const struct kc_ids *pids = &prober->request->processes;
	int err = prober->leaks ? kc_check_returns_are_safe(pids, error) : 0;
	bool has_files;

	if (err)
		return err;

	kc_visit_files(&prober->visitor, pids, command);
	has_files = prober->files.count;
	err = probe_files(prober, error);
	free_files(prober);
	/*
	 * If the command was not found, leave the error to the failing exec,
	 * which has the better message.
	 */
	if (err || (command && !has_files))
		return err;

	if (prober->native && !prober->found_allocator)
		return kc_fail(
			error, -ENOENT,
			"for a stripped static program, install its debug file",
			"no symbol shows a malloc in %s",
			prober->request->target);
	if (prober->java && !prober->found_jvm && !command)
		return kc_fail(
			error, -ENOENT, "use -e nativemem for native code",
			"-e alloc is for the Java heap, and %s has no HotSpot JVM",
			prober->request->target);
	return 0;
}

static void probe_late_files(struct kc_prober *prober, struct kc_profile *notes)
{
	struct kc_error error;
	int err = probe_files(prober, &error);

	if (err)
		kc_profile_note(notes, error.remedy, "%s", error.cause);
	kc_vec_for_each(file, &prober->files)
		if (!err && (file->java.allocates || file->native.allocates))
			kc_profile_note(
				notes,
				"attach with --pid once it is loaded, if that part matters",
				"%s was loaded during the run, and its allocations went unseen for the first %llu ms",
				kc_base_name(file->path),
				(kc_now() - file->mapped_at) / NSEC_PER_MSEC +
					1);
	free_files(prober);
}

void kc_prober_follow(struct kc_prober *prober, struct kc_process *process,
		      const struct kc_map_record *map, struct kc_profile *notes)
{
	size_t waiting = prober->files.count;

	kc_visit_mapping(&prober->visitor, process,
			 kc_process_mapping(process, map->start));
	if (prober->files.count == waiting)
		return;

	prober->files.items[waiting].mapped_at = map->header.time;
	if (!awaits_unwinder(prober, prober->files.items) ||
	    prober->files.count == MAX_WAITING_FILES)
		probe_late_files(prober, notes);
}

void kc_prober_finish(const struct kc_prober *prober, struct kc_profile *notes)
{
	struct kc_error error;

	if (prober->files.count &&
	    check_file(prober, prober->files.items, &error))
		kc_profile_note(notes, error.remedy, "%s", error.cause);
	if (prober->unread)
		kc_profile_note(
			notes, "make sure that it is a readable ELF file",
			"%s could not be examined, so any allocator in it is missing",
			prober->unread);
	if (prober->java && !prober->found_jvm)
		kc_profile_note(
			notes, "use -e nativemem for native code",
			"-e alloc is for the Java heap, and no HotSpot JVM was seen");
}

void kc_prober_destroy(struct kc_prober *prober)
{
	if (!prober)
		return;

	free_files(prober);
	kc_map_free(&prober->visitor.seen, NULL);
	free(prober->unread);
	free(prober);
}
