/* SPDX-License-Identifier: GPL-2.0-only */
/* What the kernel view of 'kcollect report' shares with the syscalls view. */
#ifndef KC_REPORT_KERNEL_H
#define KC_REPORT_KERNEL_H

#include "report/report.h"

/*
 * Adds a table of the kernel functions in which each system call spends its CPU
 * time, from the event "cpu".
 */
void kc_list_kernel_work(struct kc_printer *printer,
			 const struct kc_query *query);

#endif
