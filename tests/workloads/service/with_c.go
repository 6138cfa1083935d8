// SPDX-License-Identifier: GPL-2.0-only

//go:build cgo

package main

// #define KEPT static __attribute__((noipa, unused))
//
// void calledBack(int depth);
//
// KEPT void spin_in_c(void)
// {
//	for (int turn = 0; turn < 100000; turn++)
//		__asm__ __volatile__("");
// }
//
// /* The array makes this frame depend on the frame pointer. */
// KEPT void call_back(int depth)
// {
//	char room[depth + 1];
//
//	calledBack(depth);
//	__asm__ __volatile__("" : : "r"(room));
// }
import "C"

func callC() { C.spin_in_c() }

func callThroughC() { C.call_back(1) }

//export calledBack
func calledBack(depth C.int) {
	if depth > 0 {
		C.call_back(depth - 1)
	} else {
		spin(10)
		callC()
	}
}
