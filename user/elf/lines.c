// SPDX-License-Identifier: GPL-2.0-only
/*
 * DWARF is untrusted, so a sandboxed child process, the helper, parses it. This
 * file has the helper's main loop, and the parent's side of the protocol.
 */
#include "elf/lines.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/map.h"
#include "elf/debug.h"
#include "elf/dwarf.h"
#include "elf/image.h"
#include "elf/sandbox.h"

#define HELPER_BYTES BIT(32)
/*
 * The helper never frees a .dwo file, so it is restarted once it has been sent
 * this many bytes of .dwo files.
 */
#define MAX_SENT_BYTES BIT(30)
#define MAX_ANSWER_BYTES (KC_MAX_SCOPES * (2 * KC_MAX_SCOPE_TEXT + 8))

/*
 * A lookup, as the parent sends it. The pointers are valid in the helper too,
 * because the helper is forked after the files were loaded.
 */
struct query {
	const struct kc_binary *file;
	const struct kc_binary *alt, *package;
	u64 address;
	u64 dwo_bytes; /* size of a .dwo file sent next, or 0 */
};

struct answer {
	s32 error;
	u32 size; /* of the data that follows this struct */
};

/* The functions from here to serve() run in the helper process. */

static Elf *open_image(const struct kc_binary *file)
{
	if (!file || (!file->image && mprotect(file->contents, file->size,
					       PROT_READ | PROT_WRITE)))
		return NULL;
	return elf_memory((char *)file->contents, file->size);
}

/*
 * Whether the mapping still holds the file that was loaded: overwriting a file
 * in place changes what its mapping shows. Without a build id, the offset of
 * the section headers is the only evidence.
 */
static bool is_unchanged(const struct kc_binary *file)
{
	const struct kc_elf_section *notes = &file->sections[KC_ELF_BUILD_ID];
	const Elf64_Ehdr *wide = (const Elf64_Ehdr *)file->contents;
	const Elf32_Ehdr *narrow = (const Elf32_Ehdr *)file->contents;
	bool is_wide = wide->e_ident[EI_CLASS] == ELFCLASS64;
	KC_BUFFER(id);

	kc_build_id_in_notes(file->contents + notes->offset, notes->size, &id);
	return (is_wide ? wide->e_shoff : narrow->e_shoff) ==
		       file->section_headers &&
	       !strcmp(kc_buffer_text(&id), kc_binary_build_id(file));
}

static void offer_dwo(struct kc_dwarf *dwarf, u64 address,
		      struct kc_buffer *dwo)
{
	Elf *elf = elf_memory((char *)dwo->bytes, dwo->size);

	if (kc_dwarf_add_dwo(dwarf, address, elf))
		*dwo = (struct kc_buffer){};
	else
		elf_end(elf);
}

static int look_up(struct kc_map *files, const struct query *query,
		   struct kc_buffer *dwo, struct kc_buffer *out)
{
	const struct kc_binary *file = query->file, *alt = query->alt;
	const struct kc_binary *package = query->package;
	struct kc_dwarf *dwarf = kc_map_get(files, (uintptr_t)file);

	if (!is_unchanged(file) || (alt && !is_unchanged(alt)) ||
	    (package && !is_unchanged(package)))
		return -ESTALE;
	if (!dwarf) {
		dwarf = kc_dwarf_open(open_image(file), open_image(alt),
				      open_image(package));
		if (!dwarf)
			return -EBADMSG;
		kc_map_put(files, (uintptr_t)file, dwarf);
	}
	if (dwo->size)
		offer_dwo(dwarf, query->address, dwo);
	return kc_dwarf_describe(dwarf, query->address, out);
}

static bool read_fully(int fd, void *buffer, size_t size)
{
	for (u8 *next = buffer; size;) {
		ssize_t got = read(fd, next, size);

		if (got <= 0)
			return false;
		next += got;
		size -= got;
	}
	return true;
}

static void __noreturn serve(pid_t parent, int fd)
{
	struct kc_buffer out = {};
	struct kc_map files = {};
	struct query query;
	bool confined;

	prctl(PR_SET_NAME, "kcollect-dwarf");
	/*
	 * Drop any raised priority: parsing can take minutes, and must not take
	 * the CPU from the profiled program.
	 */
	if (getpriority(PRIO_PROCESS, 0) < 0)
		setpriority(PRIO_PROCESS, 0, 0);
	confined = kc_sandbox_enter(parent, fd, HELPER_BYTES);
	while (read_fully(fd, &query, sizeof(query))) {
		struct answer answer;
		KC_BUFFER(dwo);

		if (query.dwo_bytes &&
		    !read_fully(fd, kc_buffer_extend(&dwo, query.dwo_bytes),
				query.dwo_bytes))
			break;
		out.size = 0;
		kc_buffer_extend(&out, sizeof(answer));
		answer.error = confined ? look_up(&files, &query, &dwo, &out) :
					  -EPERM;
		answer.size = out.size - sizeof(answer);
		memcpy(out.bytes, &answer, sizeof(answer));
		if (kc_write_all(fd, out.bytes, out.size))
			break;
	}
	_exit(0);
}

/* The remaining functions run in the parent, which validates every answer. */

static int start(struct kc_lines *lines)
{
	pid_t parent = getpid(), child;
	int ends[2], err;

	kc_lines_stop(lines);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	lines->forked_at = kc_now();
	lines->sent_bytes = 0;
	child = fork();
	if (!child)
		serve(parent, ends[1]);
	err = child < 0 ? -errno : 0;
	close(ends[1]);
	if (err) {
		close(ends[0]);
		return err;
	}
	lines->helper = child;
	lines->socket = ends[0];
	return 0;
}

void kc_lines_stop(struct kc_lines *lines)
{
	kc_buffer_free(&lines->answer);
	if (!lines->helper)
		return;
	kill(lines->helper, SIGKILL);
	close(lines->socket);
	TEMP_FAILURE_RETRY(waitpid(lines->helper, NULL, 0));
	lines->helper = 0;
}

/*
 * Sends @buffer if @direction is POLLOUT, and receives into @buffer if
 * @direction is POLLIN.
 */
static int transfer(int fd, short direction, void *buffer, size_t size,
		    u64 deadline)
{
	struct pollfd ready = { .fd = fd, .events = direction };

	for (u8 *next = buffer; size;) {
		u64 left = deadline - min(kc_now(), deadline);
		ssize_t done;

		if (!poll(&ready, 1, left / NSEC_PER_MSEC))
			return -ETIMEDOUT;
		done = direction == POLLIN ?
			       recv(fd, next, size, MSG_DONTWAIT) :
			       send(fd, next, size,
				    MSG_DONTWAIT | MSG_NOSIGNAL);
		if (done < 0 && errno == EAGAIN)
			continue;
		if (done <= 0)
			return -EBADMSG;
		next += done;
		size -= done;
	}
	return 0;
}

static int ask(struct kc_lines *lines, struct query *query, u8 *dwo)
{
	u64 deadline = kc_now() + (lines->timeout_ns ?: KC_LINES_TIMEOUT_NS);
	int fd = lines->socket, err;
	struct answer answer = {};

	lines->sent_bytes += query->dwo_bytes;
	err = transfer(fd, POLLOUT, query, sizeof(*query), deadline);
	err = err ?: transfer(fd, POLLOUT, dwo, query->dwo_bytes, deadline);
	err = err ?: transfer(fd, POLLIN, &answer, sizeof(answer), deadline);
	if (err)
		return err;
	if (answer.error == -ESTALE || answer.error == -EPERM)
		return answer.error;
	if ((answer.error && answer.error != -ENODATA) ||
	    answer.size > MAX_ANSWER_BYTES)
		return -EBADMSG;
	lines->answer.size = 0;
	err = transfer(fd, POLLIN,
		       kc_buffer_extend(&lines->answer, answer.size),
		       answer.size, deadline);
	if (err)
		return err;
	return answer.error ? kc_lines_parse_link(lines) :
			      kc_lines_parse_answer(lines);
}

int kc_lines_parse_link(struct kc_lines *lines)
{
	struct kc_reader in =
		kc_reader_over(lines->answer.bytes, lines->answer.size);

	lines->link.id = kc_read_u64(&in);
	lines->link.folder = kc_read_string(&in, in.left);
	lines->link.name = kc_read_string(&in, in.left);
	return in.failed ? -EBADMSG : -ENODATA;
}

int kc_lines_parse_answer(struct kc_lines *lines)
{
	struct kc_reader in =
		kc_reader_over(lines->answer.bytes, lines->answer.size);
	int count = 0;

	for (; in.left && count < KC_MAX_SCOPES; count++) {
		lines->scopes[count].line = kc_read_u32(&in);
		lines->scopes[count].name = kc_read_string(&in, in.left);
		lines->scopes[count].file = kc_read_string(&in, in.left);
	}
	return in.failed ? -EBADMSG : count;
}

static const struct kc_binary *if_mapped(const struct kc_binary *file)
{
	return file && file->contents ? file : NULL;
}

static bool is_new(const struct kc_lines *lines, const struct kc_binary *file)
{
	return file && file->loaded_at >= lines->forked_at;
}

int kc_lines_find(struct kc_lines *lines, struct kc_binary *file, u64 address)
{
	return kc_lines_find_with(lines, file, address, &(struct kc_buffer){});
}

int kc_lines_find_with(struct kc_lines *lines, struct kc_binary *file,
		       u64 address, const struct kc_buffer *dwo)
{
	struct query query = { file, if_mapped(file->alt),
			       if_mapped(file->package), address, dwo->size };
	u64 began = kc_now();
	int result = 0;

	if (file->dwarf_failed)
		return 0;
	if (!lines->helper || is_new(lines, file) || is_new(lines, file->alt) ||
	    is_new(lines, file->package) ||
	    (dwo->size && lines->sent_bytes > MAX_SENT_BYTES))
		result = start(lines);
	result = result ?: ask(lines, &query, dwo->bytes);
	file->dwarf_ns += kc_now() - began;
	if (file->dwarf_ns > KC_LINES_TOTAL_NS)
		result = -ETIMEDOUT;
	if (result < 0 && result != -ENODATA) {
		file->dwarf_failed = true;
		kc_lines_stop(lines);
	}
	return result;
}

struct kc_binary *kc_binary_dwarf_file(struct kc_binary *binary, bool separate)
{
	struct kc_binary *file = binary->debug && separate ? binary->debug :
							     binary;

	if (!kc_binary_has_dwarf(file))
		file = binary;
	if (!file->contents || !kc_binary_has_dwarf(file))
		return NULL;
	return separate || file->sections[KC_ELF_TEXT].size ? file : NULL;
}

bool kc_binary_lacks_alt_file(const struct kc_binary *file)
{
	return file->sections[KC_ELF_ALT_LINK].size && !file->alt;
}
