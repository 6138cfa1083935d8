// SPDX-License-Identifier: GPL-2.0-only

// A busy service in small: goroutines, garbage, system calls and clocks.
// With an argument, it runs known.go instead.
package main

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

type node struct{ left, right *node }

//go:noinline
func grow(depth int) *node {
	if depth == 0 {
		return nil
	}
	return &node{grow(depth - 1), grow(depth - 1)}
}

//go:noinline
func (n *node) count() int {
	if n == nil {
		return 0
	}
	return 1 + n.left.count() + n.right.count()
}

//go:noinline
func stamp() {
	for i := 0; i < 500; i++ {
		time.Now()
	}
}

//go:noinline
func ask() {
	for i := 0; i < 200; i++ {
		syscall.Getppid()
	}
}

//go:noinline
func handle(replies chan<- int) {
	stamp()
	ask()
	callC()
	replies <- grow(11).count()
}

func main() {
	runtime.GOMAXPROCS(2)
	if len(os.Args) > 1 {
		runKnown(os.Args[1])
	}
	replies := make(chan int)
	os.Stdout.WriteString("ready\n")
	for {
		for i := 0; i < 8; i++ {
			go handle(replies)
		}
		for i := 0; i < 8; i++ {
			<-replies
		}
	}
}
