// SPDX-License-Identifier: GPL-2.0-only

// Work whose callers, lines, shares and labels are known, and goroutines whose waits are.
package main

import (
	"bufio"
	"context"
	"os"
	"runtime/debug"
	"runtime/pprof"
	"strconv"
	"sync"
	"time"
)

//go:noinline
func spin(turns int) (sum int) {
	for i := 0; i < turns*5000; i++ {
		sum += i ^ sum
	}
	return sum
}

func inlined(turns int) int {
	return spin(turns) + 1 // in inlined
}

//go:noinline
func sixty() { inlined(60) } // in sixty

//go:noinline
func thirty() { spin(30) } // in thirty

//go:noinline
func ten() { spin(10) }

// Each call has labels of its own, so that their memory is soon reused.
func labelled(name string, round int, work func()) {
	labels := pprof.Labels("work", name+"-"+strconv.Itoa(round%50), "state", "made up",
		"pinned", "no")
	pprof.Do(context.Background(), labels, func(context.Context) { work() })
}

// The stack grows to some 40 KB.
//
//go:noinline
func descend(depth int) int {
	var room [48]int
	if depth == 0 {
		return spin(10)
	}
	room[depth%48] = descend(depth - 1)
	return room[7]
}

//go:noinline
func switchStacks(done chan<- bool) {
	descend(100)
	for i := 0; i < 40; i++ {
		time.Now()
	}
	callThroughC()
	done <- true
}

//go:noinline
func awaitChannel(never chan bool) { <-never }

//go:noinline
func awaitEither(never, nor chan bool) {
	select {
	case <-never:
	case <-nor:
	}
}

//go:noinline
func awaitMutex(held *sync.Mutex) { held.Lock() }

func park() {
	never, nor := make(chan bool), make(chan bool)
	var held sync.Mutex
	held.Lock()
	for i := 0; i < 100; i++ {
		for j := 0; j < 6; j++ {
			go awaitChannel(never)
		}
		for j := 0; j < 3; j++ {
			go awaitEither(never, nor)
		}
		labelled("locked", 0, func() { go awaitMutex(&held) })
	}
	time.Sleep(100 * time.Millisecond)
	os.Stdout.WriteString("ready\n")
	time.Sleep(time.Hour)
}

//go:noinline
func nest(depth int) int {
	var room [10]int
	if depth == 0 {
		return spin(10)
	}
	room[depth%10] = nest(depth - 1)
	return room[7]
}

// As rounds.c does.
func rounds() {
	os.Stdout.WriteString("ready\n")
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		left, _ := strconv.Atoi(lines.Text())
		start := time.Now()
		for ; left > 0; left-- {
			nest(56)
		}
		os.Stdout.WriteString("took " + strconv.Itoa(int(time.Since(start))) + "\n")
	}
	os.Exit(0)
}

func runKnown(mode string) {
	if mode == "parked" {
		park()
	} else if mode == "rounds" {
		rounds()
	}
	debug.SetGCPercent(10)
	done := make(chan bool)
	os.Stdout.WriteString("ready\n")
	for round := 0; ; round++ {
		labelled("sixty", round, sixty)
		labelled("thirty", round, thirty)
		labelled("ten", round, ten)
		labelled("grow", round, func() { grow(10) })
		go switchStacks(done)
		<-done
	}
}
