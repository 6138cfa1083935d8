// SPDX-License-Identifier: GPL-2.0-only
/*
 * Turns the kernel module's description of a file, pipe or socket (struct
 * kc_file) into the names by which the profiled process knows it.
 */
#include "analysis/object.h"

#include <arpa/inet.h>
#include <sys/stat.h>

#include "base/text.h"
#include "process/mounts.h"
#include "profile/attributes.h"
#include "profile/syscalls.h"
#include "source/module/syscalls.h"

/*
 * If a socket sent data at most this long before a system call on it began, the
 * call is taken to await a reply.
 */
#define REQUEST_NS (100 * NSEC_PER_MSEC)
/*
 * The margin of error in the time of a socket's last send. TCP records that
 * time in jiffies, which last up to 10 ms.
 */
#define TICK_ERROR_NS (12 * NSEC_PER_MSEC)

#ifdef __x86_64__
#define NATIVE_ABI KC_REGS_X86_64
#else
#define NATIVE_ABI KC_REGS_ARM64
#endif

static const char *const kind_names[KC_OBJECT_KINDS] = {
	KC_OBJECT_FILE,	    KC_OBJECT_PIPE,	 KC_OBJECT_LISTENING,
	KC_OBJECT_ACCEPTED, KC_OBJECT_CONNECTED, KC_OBJECT_SOCKET,
	KC_OBJECT_OTHER,
};

/* The kernel's functions in which a page fault waits for a file, not swap. */
static const char *const file_faults[] = {
	"filemap_fault",	   "__do_fault", "do_page_mkwrite",
	"fault_dirty_shared_page", NULL,
};

void kc_objects_take_record(struct kc_objects *objects,
			    const struct kc_record *record)
{
	const struct kc_syscall_record *call;

	if (record->type != KC_RECORD_SYSCALL)
		return;
	call = kc_record_as(record, struct kc_syscall_record);
	if (call->name[0])
		free(kc_map_put(&objects->syscall_names, call->row,
				kc_strndup(call->name, sizeof(call->name))));
}

const char *kc_objects_syscall(struct kc_objects *objects, u32 number)
{
	struct kc_map *names = &objects->syscall_names;

	if (!kc_map_get(names, number))
		kc_map_put(names, number, kc_asprintf("%u", number));
	return kc_map_get(names, number);
}

/*
 * The name of the sample's system call, or NULL. An off-CPU sample
 * (@view->wait) of 32-bit code gets none, since such code numbers its calls
 * differently. A recording that an older kcollect saved with --save-raw has no
 * names of calls, so this program's own table is used if the architecture
 * matches.
 */
static const char *syscall_of(struct kc_objects *objects,
			      const struct kc_sample_view *view)
{
	u32 abi = view->regs ? view->regs->abi : 0;
	u64 number = view->wait ? (u64)view->wait->syscall.number : UINT64_MAX;

	if (view->call)
		return kc_objects_syscall(objects, view->call->row);
	if (number >= KC_SYSCALL_OTHER ||
	    (abi != KC_REGS_X86_64 && abi != KC_REGS_ARM64))
		return NULL;
	if (objects->syscall_names.count)
		return kc_objects_syscall(objects, number);
	return abi == NATIVE_ABI ? kc_native_syscall_name(number) : NULL;
}

static bool shows_file_fault(const struct kc_analysis_env *env, u32 stack)
{
	const struct kc_stack *stacks = env->profile->stacks.items;

	for (; stack; stack = stacks[stack].parent) {
		struct kc_raw_frame frame =
			kc_raw_frame_of(env->frames, stacks[stack].frame);

		if (frame.kind != KC_RAW_KERNEL_SYMBOL)
			break;
		/* The compiler can add a suffix, as in ".isra.0". */
		if (kc_after_prefix(frame.symbol, file_faults))
			return true;
	}
	return false;
}

static enum kc_object_kind kind_of_socket(const struct kc_file *file)
{
	switch (file->role) {
	case KC_SOCKET_LISTENING:
		return KC_KIND_OF_LISTENING;
	case KC_SOCKET_ACCEPTED:
		return KC_KIND_OF_ACCEPTED;
	case KC_SOCKET_CONNECTED:
		return KC_KIND_OF_CONNECTED;
	default:
		return KC_KIND_OF_SOCKET;
	}
}

static enum kc_object_kind kind_of(const struct kc_file *file)
{
	switch (file->type) {
	case S_IFSOCK:
		return kind_of_socket(file);
	case S_IFIFO:
		return KC_KIND_OF_PIPE;
	case S_IFREG:
		/*
		 * On newer kernels, an anonymous inode, such as that of an
		 * eventfd, also has the type S_IFREG.
		 */
		return strcmp(file->device_name, "anon_inodefs") ?
			       KC_KIND_OF_FILE :
			       KC_KIND_OF_OTHER;
	case S_IFDIR:
	case S_IFBLK:
		return KC_KIND_OF_FILE;
	default:
		return KC_KIND_OF_OTHER;
	}
}

static void sprint_socket(struct kc_buffer *out, const struct kc_file *file)
{
	char host[INET6_ADDRSTRLEN];
	struct in6_addr address;

	memcpy(&address, file->address, sizeof(address));
	if (file->path[0])
		kc_buffer_add_text(out, file->path);
	else if (!file->port)
		kc_buffer_printf(out, "socket:[%llu]", file->inode);
	else if (file->family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(&address))
		kc_buffer_printf(out, "[%s]:%u",
				 inet_ntop(AF_INET6, &address, host,
					   sizeof(host)),
				 file->port);
	else
		kc_buffer_printf(
			out, "%s:%u",
			inet_ntop(AF_INET,
				  &address.s6_addr32[file->family == AF_INET6 ?
							     3 :
							     0],
				  host, sizeof(host)),
			file->port);
}

/*
 * Appends the file's path as @process sees it, or "DEVICE:PATH" if none of the
 * process's mounts contains the file.
 */
static void sprint_mounted(struct kc_buffer *out, const struct kc_file *file,
			   struct kc_process *process)
{
	char *root __autofree = kc_strndup(file->path, file->mount_root);
	const char *rest = file->path + file->mount_root, *point = NULL;

	if (file->header.flags & KC_FILE_MOUNTED)
		point = kc_process_mount_point(process, file->device,
					       *root ? root : "/");
	if (!point)
		kc_buffer_printf(out, "%s:%s", file->device_name, file->path);
	else if (!*rest || !strcmp(rest, "/"))
		kc_buffer_add_text(out, point);
	else
		kc_buffer_printf(out, "%s%s", strcmp(point, "/") ? point : "",
				 rest);
}

static void sprint_object(struct kc_buffer *out, const struct kc_file *file,
			  struct kc_process *process)
{
	if (file->type == S_IFSOCK)
		sprint_socket(out, file);
	else if (file->type == S_IFIFO && !file->path[0])
		kc_buffer_printf(out, "pipe:[%llu]", file->inode);
	else if (file->header.flags & KC_FILE_CUT)
		kc_buffer_printf(out, "...%s", file->path);
	else if (file->path[0] == '/')
		sprint_mounted(out, file, process);
	else
		kc_buffer_add_text(out, file->path);
	if (file->header.flags & KC_FILE_DELETED)
		kc_buffer_add_text(out, " (deleted)");
}

/*
 * Adds @name to the set @named, unless the set already has @limit names.
 * Returns whether @name is now in the set.
 */
static bool admit(struct kc_map *named, const struct kc_buffer *name,
		  size_t limit)
{
	u64 hash = kc_hash_bytes(name->bytes, name->size);

	if (named->count < limit)
		kc_map_put(named, hash, named);
	return kc_map_get(named, hash);
}

/* Replaces the last part of a path, or a port or an inode, with an asterisk. */
static void coarsen(struct kc_buffer *name)
{
	const char *text = kc_buffer_text(name);
	const char *last = strrchr(text, '/') ?: strrchr(text, ':');

	name->size = last ? last + 1 - text : 0;
	kc_buffer_add_byte(name, '*');
}

/*
 * A server may use a new port or temporary file for each request, so the number
 * of distinct names is limited. Each kind of object has its own limit, so that
 * sockets cannot crowd out files.
 */
static u32 with_name(struct kc_objects *objects, struct kc_profile *profile,
		     u32 set, enum kc_object_kind kind, struct kc_buffer *name)
{
	size_t limit = kind == KC_KIND_OF_FILE ? KC_MAX_FILES : KC_MAX_OBJECTS;
	struct kc_map *named = &objects->named[kind];

	if (!admit(named, name, limit)) {
		kc_profile_note(
			profile,
			"record for a shorter time, or fewer processes",
			"there were too many objects of the kind '%s', so later ones are grouped under a name with '*', or have none",
			kind_names[kind]);
		coarsen(name);
		if (!admit(named, name, limit + KC_MAX_OBJECTS))
			return set;
	}
	return kc_with_text(profile, set, KC_OBJECT, kc_buffer_text(name));
}

static void forget_names(struct kc_objects *objects)
{
	for (size_t i = 0; i < KC_OBJECT_KINDS; i++)
		kc_map_free(&objects->named[i], NULL);
}

static bool awaits_reply(const struct kc_sample_view *view)
{
	u64 sent = view->file->last_sent, start = view->head->header.time;

	if (view->wait)
		start = kc_call_start(view->wait);
	else if (view->call)
		start -= view->call->length;
	return sent && sent + REQUEST_NS >= start &&
	       sent <= start + TICK_ERROR_NS;
}

static bool polls_nothing(const char *syscall, const struct kc_wait *wait)
{
	if (!syscall || !wait)
		return false;
	if (!strcmp(syscall, "poll") || !strcmp(syscall, "ppoll"))
		return !(u32)wait->syscall.args[1];
	return strstr(syscall, "select") && !(u32)wait->syscall.args[0];
}

u32 kc_objects_label(struct kc_objects *objects,
		     const struct kc_analysis_env *env,
		     const struct kc_unwound_sample *sample, u32 set)
{
	const char *syscall = syscall_of(objects, &sample->view);
	const struct kc_file *file = sample->view.file;
	struct kc_profile *profile = env->profile;
	enum kc_object_kind kind;
	KC_BUFFER(name);

	if (syscall)
		set = kc_with_text(profile, set, KC_SYSCALL, syscall);
	if (polls_nothing(syscall, sample->view.wait))
		set = kc_with_number(profile, set, KC_NO_DESCRIPTORS, 1);
	if (!file || (file->header.flags & KC_FILE_FAULT &&
		      !shows_file_fault(env, sample->row.key.stack)))
		return set;
	if (objects->renewals != profile->renewals)
		forget_names(objects);
	objects->renewals = profile->renewals;

	kind = kind_of(file);
	set = kc_with_text(profile, set, KC_OBJECT_KIND, kind_names[kind]);
	sprint_object(&name, file, sample->process);
	if (name.size)
		set = with_name(objects, profile, set, kind, &name);
	if (kind == KC_KIND_OF_FILE)
		set = kc_with_text(profile, set, KC_DEVICE,
				   file->type == S_IFBLK ?
					   kc_base_name(file->path) :
					   file->device_name);
	if (awaits_reply(&sample->view))
		set = kc_with_number(profile, set, KC_AWAITS_REPLY, 1);
	return set;
}

void kc_objects_free(struct kc_objects *objects)
{
	kc_map_free(&objects->syscall_names, free);
	forget_names(objects);
}
