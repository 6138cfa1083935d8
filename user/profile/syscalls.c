// SPDX-License-Identifier: GPL-2.0-only
/* Tells what the result of a system call means, by the call's name. */
#include "profile/syscalls.h"

#include "base/text.h"

#define TRANSFERS                                                          \
	" read write pread64 pwrite64 readv writev preadv pwritev preadv2" \
	" pwritev2 recvfrom sendto recvmsg sendmsg sendfile splice tee"    \
	" vmsplice getdents64 copy_file_range getrandom process_vm_readv"  \
	" process_vm_writev "
#define POLLS                                                             \
	" epoll_wait epoll_pwait epoll_pwait2 poll ppoll select pselect6" \
	" io_getevents io_pgetevents "

bool kc_syscall_transfers(const char *name)
{
	return kc_is_among(name, strlen(name), TRANSFERS);
}

bool kc_syscall_polls(const char *name)
{
	return kc_is_among(name, strlen(name), POLLS);
}

bool kc_syscall_may_time_out(const char *name)
{
	return kc_is_among(name, strlen(name),
			   " futex futex_wait futex_waitv restart_syscall ");
}
