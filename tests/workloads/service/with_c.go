// SPDX-License-Identifier: GPL-2.0-only

//go:build cgo

package main

// __attribute__((noinline)) void spin_in_c(void)
// {
//	for (int turn = 0; turn < 100000; turn++)
//		__asm__ __volatile__("");
// }
import "C"

func callC() { C.spin_in_c() }
