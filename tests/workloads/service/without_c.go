// SPDX-License-Identifier: GPL-2.0-only

//go:build !cgo

package main

func callC() {}

func callThroughC() {}
