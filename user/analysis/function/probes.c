// SPDX-License-Identifier: GPL-2.0-only
/* Finds the function of --op in the targets' files, and has it probed. */
#include "analysis/function/probes.h"

#include <errno.h>

#include "analysis/function/returns.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "elf/entry.h"
#include "process/libraries.h"
#include "profile/calls.h"
#include "symbolize/demangle.h"

/* Other return sites get their probes when a call first comes from them. */
#define MAX_SITES_AT_START 64

#define THROWS " _Unwind_RaiseException "
#define CATCHES " __cxa_begin_catch __rust_panic_cleanup "
#define LONGJMPS " longjmp _longjmp siglongjmp __longjmp_chk "
/* Symbols that show a runtime whose functions have no symbols. */
#define RUNTIMES \
	" JNI_CreateJavaVM JLI_Launch Py_Initialize node_module_register "

struct search {
	struct kc_file_visitor visitor;
	const struct kc_debug_options *debug;
	const char *wanted;
	/* In the order in which to set them; @files has their descriptors. */
	KC_VEC(struct kc_probe_spec) probes;
	struct kc_ids files;
	char *defined_in; /* the first file that has the function */
	char *similar;	  /* a function whose qualified name ends in @wanted */
	bool has_runtime, loops_to_entry;
};

/*
 * Whether @symbol is the wanted function. GCC's suffixes such as ".isra.0" mark
 * a copy that is called in its place, but ".cold" and ".part.0" only a piece.
 */
static bool is_wanted(struct search *search, const char *symbol)
{
	const char *colon = strrchr(search->wanted, ':');
	char *plain __autofree = NULL;
	KC_BUFFER(name);

	if (!strstr(symbol, colon ? colon + 1 : search->wanted) ||
	    strstr(symbol, ".cold") || strstr(symbol, ".part."))
		return false;
	plain = kc_strndup(symbol, strcspn(symbol, "@."));
	kc_demangle(&name, plain);
	if (!strcmp(plain, search->wanted) || !strcmp(symbol, search->wanted) ||
	    !strcmp(kc_buffer_text(&name), search->wanted))
		return true;
	if (!search->similar &&
	    kc_match_function(search->wanted, kc_buffer_text(&name)))
		search->similar = kc_strdup(kc_buffer_text(&name));
	return false;
}

static void add(struct search *search, int fd, u32 kind, u64 offset, u64 tag)
{
	*kc_vec_add(&search->probes) = (struct kc_probe_spec){
		.fd = fd, .kind = kind, .offset = offset, .tag = tag
	};
}

/* Adds a probe for each of @offsets, and frees them. */
static void add_each(struct search *search, int fd, u32 kind,
		     struct kc_offsets *offsets)
{
	kc_vec_for_each(offset, offsets)
		add(search, fd, kind, *offset, 0);
	kc_vec_free(offsets);
}

static void add_function(struct search *search, int fd,
			 struct kc_binary *binary, u64 entry)
{
	struct kc_offsets offsets = {};
	bool has_no_other_exit = kc_find_returns(binary, entry, &offsets);

	search->loops_to_entry |= kc_loops_to_entry(binary, entry);
	add_each(search, fd, KC_PROBE_RETURN, &offsets);
	if (!has_no_other_exit)
		kc_find_return_sites(binary, entry, MAX_SITES_AT_START,
				     &offsets);
	add_each(search, fd, KC_PROBE_RETURN_SITE, &offsets);
	add(search, fd, KC_PROBE_ENTER, entry,
	    has_no_other_exit ? KC_TAG_NO_OTHER_EXIT : 0);
}

static void add_hooks(struct search *search, int fd, struct kc_binary *binary,
		      const struct kc_entry_cursor *entry)
{
	size_t length = strcspn(entry->name, "@");
	struct kc_offsets ends = {};

	if (kc_is_among(entry->name, length, LONGJMPS))
		kc_find_longjmp_ends(binary, entry->offset, &ends);
	if (ends.count || kc_is_among(entry->name, length, THROWS))
		add(search, fd, KC_PROBE_THROW, entry->offset, 0);
	if (kc_is_among(entry->name, length, CATCHES))
		add(search, fd, KC_PROBE_CATCH, entry->offset, 0);
	add_each(search, fd, KC_PROBE_CATCH, &ends);
	search->has_runtime |= kc_is_among(entry->name, length, RUNTIMES);
}

static void examine(struct search *search, int fd, const char *path,
		    struct kc_binary *binary)
{
	struct kc_entry_cursor entry = {};
	struct kc_map seen = {};

	/* Go moves its stacks, so a stack pointer does not identify a call. */
	if (kc_binary_is_go(binary)) {
		search->has_runtime = true;
		return;
	}
	while (kc_binary_next_entry(binary, &entry)) {
		add_hooks(search, fd, binary, &entry);
		if (!is_wanted(search, entry.name) ||
		    kc_map_put(&seen, entry.offset, search))
			continue;
		add_function(search, fd, binary, entry.offset);
		if (!search->defined_in)
			search->defined_in = kc_strdup(path);
	}
	kc_map_free(&seen, NULL);
}

static void visit(struct kc_file_visitor *visitor, int fd, const char *path,
		  struct kc_access *access)
{
	struct search *search = container_of(visitor, struct search, visitor);
	struct kc_binary *binary;
	struct kc_host host;

	if (fd < 0)
		return;
	*kc_vec_add(&search->files) = fd;
	kc_host_init(&host, NULL, NULL);
	host.debug = *search->debug;
	binary = kc_host_binary_in_file(&host, fd, path, access).binary;
	if (binary && kc_binary_is_native(binary))
		examine(search, fd, path, binary);
	kc_host_free(&host);
}

static void free_search(struct search *search)
{
	kc_vec_for_each(fd, &search->files)
		close(*fd);
	kc_ids_free(&search->files);
	kc_vec_free(&search->probes);
	kc_map_free(&search->visitor.seen, NULL);
	free(search->defined_in);
	free(search->similar);
}

static int explain_absence(const struct search *search,
			   const struct kc_request *request,
			   struct kc_error *error)
{
	/* A script may yet start a runtime, whose names have dots. */
	if (search->has_runtime ||
	    (request->from_exec && strchr(search->wanted, '.'))) {
		kc_log("%s is no native function, so samples bound its calls",
		       search->wanted);
		return 0;
	}
	kc_error_set(error, "no symbol shows a function %s in %s",
		     search->wanted, request->target);
	if (search->similar)
		kc_error_remedy(error, "give a whole name, such as %s",
				search->similar);
	else
		kc_error_remedy(
			error,
			"if the program is stripped, install its debug symbols or give --debug-dir; else name a function that a profile shows, that is not inlined and whose library is loaded");
	return -ENOENT;
}

static int explain_refusal(int err, const struct search *search,
			   struct kc_error *error)
{
	if (err == -EADDRINUSE)
		return kc_fail(
			error, err,
			"wait for that session, which 'kcollect status' shows",
			"--leaks in another session probes %s", search->wanted);
	return kc_fail(error, err,
		       err == -EPERM ? "run kcollect as root, with sudo" :
				       "name its caller, or one of its callees",
		       "cannot probe %s in %s: %s", search->wanted,
		       search->defined_in, strerror(-err));
}

static int set_probes(struct search *search, struct kc_source *source,
		      u32 event, struct kc_error *error)
{
	bool lacks_return = false;

	kc_vec_for_each(probe, &search->probes) {
		int err;

		probe->event = event;
		if (lacks_return)
			probe->tag = 0;
		err = source->ops->add_probe(source, probe);
		if (!err || err == -EEXIST)
			continue;
		lacks_return |= probe->kind == KC_PROBE_RETURN;
		if (probe->kind == KC_PROBE_ENTER ||
		    (err != -EOPNOTSUPP && err != -EADDRINUSE))
			return explain_refusal(err, search, error);
	}
	return 0;
}

int kc_probe_function(struct kc_source *source,
		      const struct kc_request *request, const char *command,
		      const struct kc_debug_options *debug,
		      struct kc_error *error)
{
	const struct kc_event *event =
		kc_request_event(request, KC_ROLE_FUNCTION);
	struct search search __cleanup(free_search) = {
		.visitor.visit = visit,
		.debug = debug,
		.wanted = kc_op_function(event->name),
	};
	int err;

	kc_visit_files(&search.visitor, &request->processes, command);
	if (!search.defined_in)
		return explain_absence(&search, request, error);
	if (search.loops_to_entry) {
		kc_log("%s loops to its first instruction, so samples bound its calls",
		       search.wanted);
		return 0;
	}
	err = set_probes(&search, source, event - request->events, error);
	if (!err)
		kc_log("timing each call of %s in %s", search.wanted,
		       search.defined_in);
	return err;
}

void kc_probe_return_site(struct kc_source *source, struct kc_process *process,
			  const struct kc_probe_hit *hit)
{
	struct kc_mapping *mapping =
		kc_process_mapping(process, hit->return_address);
	struct kc_binary *binary = kc_process_binary(process, mapping);
	struct kc_probe_spec spec = { .event = hit->event,
				      .kind = KC_PROBE_RETURN_SITE };
	int fd __autoclose = -1;

	if (!binary || !mapping->inode || !kc_binary_is_native(binary))
		return;
	spec.offset = hit->return_address - mapping->start + mapping->offset;
	if (!kc_is_return_site(binary, spec.offset))
		return;
	fd = kc_access_mapped_file(&process->access, mapping);
	spec.fd = fd;
	if (fd >= 0)
		source->ops->add_probe(source, &spec);
}
