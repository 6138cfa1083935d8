// SPDX-License-Identifier: GPL-2.0-only
/*
 * Loads a BPF program under each name that is given, runs it, and unloads it.
 */
#include <err.h>
#include <linux/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "workload.h"

static const struct bpf_insn program[] = {
	{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .imm = 20000 },
	{ .code = BPF_ALU64 | BPF_SUB | BPF_K, .imm = 1 },
	{ .code = BPF_JMP | BPF_JNE | BPF_K, .off = -2 },
	{ .code = BPF_JMP | BPF_EXIT },
};

static int load(const char *name)
{
	union bpf_attr request = {
		.prog_type = BPF_PROG_TYPE_SOCKET_FILTER,
		.insn_cnt = sizeof(program) / sizeof(*program),
		.insns = (uintptr_t)program,
		.license = (uintptr_t) "GPL",
	};

	snprintf(request.prog_name, sizeof(request.prog_name), "%s", name);
	return syscall(SYS_bpf, BPF_PROG_LOAD, &request, sizeof(request));
}

static FRAME void run(int fd)
{
	static char packet[64];
	static union bpf_attr request;
	int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + 500 * MS;

	request.test.prog_fd = fd;
	request.test.data_in = (uintptr_t)packet;
	request.test.data_size_in = sizeof(packet);
	request.test.repeat = 100;
	while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
		if (syscall(SYS_bpf, BPF_PROG_TEST_RUN, &request,
			    sizeof(request)))
			err(1, "cannot execute a BPF program");
	}
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		int fd = load(argv[i]);

		if (fd < 0)
			err(1, "cannot load a BPF program");
		run(fd);
		sleep(1);
		close(fd);
	}
	return 0;
}
