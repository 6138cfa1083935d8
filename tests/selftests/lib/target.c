// SPDX-License-Identifier: GPL-2.0-only
#include <elf.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target.h"

/* Put COMPAT_MARK into the first register, do nothing, and jump in place. */
#ifdef __x86_64__
#define COMPAT_MACHINE EM_386
#define COMPAT_CODE 0xb8 | COMPAT_MARK << 8, 0x90909000, 0x90909090, 0xfeeb
#else
#define COMPAT_MACHINE EM_ARM
#define COMPAT_CODE 0xe3a00000 | COMPAT_MARK, 0xe1a00000, 0xe1a00000, 0xeafffffe
#endif

pid_t fork_child(void)
{
	pid_t parent = getpid();
	pid_t pid = fork();

	CHECK(pid >= 0);
	/* In a new pid namespace the parent has no id. */
	if (!pid && (prctl(PR_SET_PDEATHSIG, SIGKILL) ||
		     (getppid() && getppid() != parent)))
		_exit(1);
	return pid;
}

struct target target_start(target_body *body, void *address)
{
	struct target target = {
		.box = mmap(NULL, page_size(), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0),
	};

	CHECK(target.box != MAP_FAILED);
	target.box->address = address;
	target.pid = fork_child();
	if (!target.pid) {
		body(target.box);
		_exit(0);
	}
	return target;
}

void target_resume(struct target target)
{
	target.box->step++;
}

void target_await_pause(struct target target)
{
	AWAIT(target.box->done > target.box->step);
}

pid_t target_tid(struct target target)
{
	AWAIT(target.box->tid);
	return target.box->tid;
}

static int target_reap(struct target target)
{
	int status;

	CHECK(waitpid(target.pid, &status, 0) == target.pid);
	CHECK(!munmap(target.box, page_size()));
	return status;
}

void target_join(struct target target)
{
	CHECK(target_reap(target) == 0);
}

void target_kill(struct target target)
{
	CHECK(!kill(target.pid, SIGKILL));
	/* Any other end is a failure of its own, or harm that we have done. */
	CHECK(target_reap(target) == SIGKILL);
}

void target_pause(struct mailbox *box)
{
	box->done++;
	while (box->step < box->done)
		pause_for(MSEC);
}

pthread_t start_thread(void *(*body)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	CHECK(!pthread_attr_init(&attributes));
	CHECK(!pthread_attr_setstacksize(&attributes, 256 * KIB));
	CHECK(!pthread_create(&thread, &attributes, body, argument));
	pthread_attr_destroy(&attributes);
	return thread;
}

/* Every test is linked with this, and so can be those two programs as well. */
static __attribute__((constructor)) void play_role(int argc, char **argv)
{
	if (!strcmp(argv[0], "spinner"))
		spin_at(__builtin_frame_address(0));
	if (!strcmp(argv[0], "quitter"))
		_exit(0);
}

static _Noreturn void exec_role(const char *role)
{
	execl("/proc/thread-self/exe", role, NULL);
	abort();
}

void exec_spinner(void)
{
	exec_role("spinner");
}

void exec_quitter(void)
{
	exec_role("quitter");
}

/* Made by hand, so that the tests need no 32-bit compiler. */
void exec_compat_spinner(void)
{
	static const struct {
		Elf32_Ehdr file;
		Elf32_Phdr segment;
		uint32_t code[4];
	} image = {
		.file = {
			.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3,
				     ELFCLASS32, ELFDATA2LSB, EV_CURRENT },
			.e_type = ET_EXEC,
			.e_machine = COMPAT_MACHINE,
			.e_flags = EF_ARM_EABI_VER5,
			.e_entry = COMPAT_PC - 12,
			.e_phoff = sizeof(Elf32_Ehdr),
			.e_phentsize = sizeof(Elf32_Phdr),
			.e_phnum = 1,
		},
		.segment = {
			.p_type = PT_LOAD,
			.p_vaddr = COMPAT_PC & ~0xffff,
			.p_filesz = sizeof(image),
			.p_memsz = sizeof(image),
			.p_flags = PF_R | PF_X,
		},
		.code = { COMPAT_CODE },
	};
	char name[] = "compat";
	char *arguments[2] = { name };
	int fd = memfd_create(name, 0);

	CHECK(write(fd, &image, sizeof(image)) == sizeof(image));
	fexecve(fd, arguments, arguments + 1);
	check_failed(__FILE__, __LINE__, "a kernel that runs 32-bit programs");
}

void body_exec_storm(struct mailbox *box)
{
	for (int status;;) {
		if (!fork_child())
			exec_quitter();
		CHECK(wait(&status) > 0 && !status);
	}
}

void body_spin(struct mailbox *box)
{
	box->tid = own_tid();
	spin_at(box->address ?: __builtin_frame_address(0));
}

void body_spin_on_cpu_0(struct mailbox *box)
{
	pin_to_cpu(0);
	body_spin(box);
}

void body_sleep(struct mailbox *box)
{
	for (;;)
		pause();
}

void *thread_spin(void *box)
{
	body_spin(box);
}

void *thread_sleep(void *unused)
{
	body_sleep(NULL);
}

static unsigned char pattern_at(uintptr_t address)
{
	return address * 0x9e3779b1 >> 13;
}

static unsigned char *map_private(size_t size)
{
	unsigned char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
				     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED);
	return memory;
}

static unsigned char *write_pattern(unsigned char *memory, size_t size)
{
	for (size_t i = 0; i < size; i++)
		memory[i] = pattern_at((uintptr_t)&memory[i]);
	return memory;
}

unsigned char *pattern_map(size_t size)
{
	return write_pattern(map_private(size), size);
}

unsigned char *pattern_map_huge(size_t size)
{
	unsigned char *memory = map_private(size + huge_page_size());

	memory += -(uintptr_t)memory % huge_page_size();
	madvise(memory, size, MADV_HUGEPAGE);
	return write_pattern(memory, size);
}

bool run_has_pattern(const struct kc_user_memory *run)
{
	for (size_t i = 0; i < run->length; i++) {
		if (run->bytes[i] != pattern_at(run->address + i))
			return false;
	}
	return true;
}

static int clone_sleep(void *unused)
{
	for (;;)
		syscall(SYS_ppoll, NULL, 0, NULL, NULL, 0);
	return 0;
}

pid_t start_small_sleeper(void)
{
	static unsigned char *stack, *end;
	pid_t tid;

	if (stack == end) {
		stack = pattern_map(64 * KIB);
		end = stack + 64 * KIB;
	}
	stack += 512;
	tid = clone(clone_sleep, stack,
		    CLONE_VM | CLONE_THREAD | CLONE_SIGHAND | CLONE_FILES |
			    CLONE_FS,
		    NULL);
	CHECK(tid > 0);
	return tid;
}

void body_crowd(struct mailbox *box)
{
	pid_t tid = 0;

	target_pause(box);
	for (uintptr_t left = (uintptr_t)box->address; left; left--)
		tid = start_small_sleeper();
	box->tid = tid;
	for (;;)
		pause();
}
