// SPDX-License-Identifier: GPL-2.0-only
#include "elf/lines.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/file.h"
#include "base/map.h"
#include "elf/debug.h"
#include "elf/dwarf.h"
#include "elf/image.h"
#include "elf/sandbox.h"

#define HELPER_BYTES BIT(32)
#define MAX_ANSWER_BYTES (KC_MAX_SCOPES * (2 * KC_MAX_SCOPE_TEXT + 8))

/*
 * The pointer holds in the helper too, since the file is older than the fork.
 */
struct question {
	const struct kc_binary *file;
	const struct kc_binary *alt;
	u64 address;
};

/* The helper */

static Elf *open_image(const struct kc_binary *file)
{
	if (!file->image &&
	    mprotect(file->contents, file->size, PROT_READ | PROT_WRITE))
		return NULL;
	return elf_memory((char *)file->contents, file->size);
}

/* Without a build id, the place of the section headers has to tell. */
static bool is_unchanged(const struct kc_binary *file)
{
	const struct kc_section *notes = &file->sections[KC_SECTION_BUILD_ID];
	const Elf64_Ehdr *wide = (const Elf64_Ehdr *)file->contents;
	const Elf32_Ehdr *narrow = (const Elf32_Ehdr *)file->contents;
	bool is_wide = wide->e_ident[EI_CLASS] == ELFCLASS64;
	KC_BUFFER(id);

	kc_build_id_in_notes(file->contents + notes->offset, notes->size, &id);
	return (is_wide ? wide->e_shoff : narrow->e_shoff) ==
		       file->section_headers &&
	       !strcmp(kc_buffer_text(&id), kc_binary_build_id(file));
}

static int look_up(struct kc_map *files, const struct question *question,
		   struct kc_buffer *out)
{
	const struct kc_binary *file = question->file, *alt = question->alt;
	struct kc_dwarf *dwarf = kc_map_get(files, (uintptr_t)file);

	if (!is_unchanged(file) || (alt && !is_unchanged(alt)))
		return -ESTALE;
	if (!dwarf) {
		dwarf = kc_dwarf_open(open_image(file),
				      alt ? open_image(alt) : NULL);
		if (!dwarf)
			return -EBADMSG;
		kc_map_put(files, (uintptr_t)file, dwarf);
	}
	return kc_dwarf_describe(dwarf, question->address, out);
}

/* An answer is an s32, which is an errno or a size, and then so many bytes. */
static void __noreturn serve(pid_t parent, int fd)
{
	struct kc_buffer out = {};
	struct kc_map files = {};
	struct question question;
	bool confined;

	prctl(PR_SET_NAME, "kcollect-dwarf");
	confined = kc_sandbox_enter(parent, fd, HELPER_BYTES);
	while (read(fd, &question, sizeof(question)) == sizeof(question)) {
		s32 result;

		out.size = 0;
		kc_buffer_extend(&out, sizeof(result));
		result = confined ? look_up(&files, &question, &out) : -EPERM;
		result = result ?: (s32)(out.size - sizeof(result));
		memcpy(out.bytes, &result, sizeof(result));
		if (kc_write_all(fd, out.bytes, out.size))
			break;
	}
	_exit(0);
}

/* Its parent, which trusts no answer */

static int start(struct kc_lines *lines)
{
	pid_t parent = getpid(), child;
	int ends[2], err;

	kc_lines_stop(lines);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return -errno;
	lines->forked_at = kc_now();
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

static int receive(int fd, void *buffer, size_t size, u64 deadline)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };

	for (u8 *next = buffer; size;) {
		u64 left = deadline - min(kc_now(), deadline);
		ssize_t got;

		if (!poll(&readable, 1, left / NSEC_PER_MSEC))
			return -ETIMEDOUT;
		got = recv(fd, next, size, MSG_DONTWAIT);
		if (got < 0 && errno == EAGAIN)
			continue;
		if (got <= 0)
			return -EBADMSG;
		next += got;
		size -= got;
	}
	return 0;
}

static int ask(struct kc_lines *lines, const struct question *question)
{
	u64 deadline = kc_now() + (lines->patience_ns ?: KC_LINES_PATIENCE_NS);
	s32 size;
	int err;

	if (send(lines->socket, question, sizeof(*question),
		 MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
		return -EBADMSG;
	err = receive(lines->socket, &size, sizeof(size), deadline);
	if (err)
		return err;
	if (size == -ESTALE || size == -EPERM || size == -ENODATA)
		return size;
	if (size < 0 || size > MAX_ANSWER_BYTES)
		return -EBADMSG;
	lines->answer.size = 0;
	return receive(lines->socket, kc_buffer_extend(&lines->answer, size),
		       size, deadline);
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

int kc_lines_find(struct kc_lines *lines, struct kc_binary *file, u64 address)
{
	struct question question = {
		file, file->alt && file->alt->contents ? file->alt : NULL,
		address
	};
	u64 began = kc_now();
	int result = 0;

	if (file->dwarf_failed)
		return 0;
	if (!lines->helper || file->loaded_at >= lines->forked_at ||
	    (file->alt && file->alt->loaded_at >= lines->forked_at))
		result = start(lines);
	result = result ?: ask(lines, &question);
	result = result ?: kc_lines_parse_answer(lines);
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

	if (!file->sections[KC_SECTION_DEBUG_INFO].size)
		file = binary;
	if (!file->contents || !file->sections[KC_SECTION_DEBUG_INFO].size)
		return NULL;
	return separate || file->sections[KC_SECTION_TEXT].size ? file : NULL;
}

bool kc_binary_lacks_alt_file(const struct kc_binary *file)
{
	return file->sections[KC_SECTION_ALT_LINK].size && !file->alt;
}
