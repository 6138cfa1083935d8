# SPDX-License-Identifier: GPL-2.0-only
"""Call through several functions for ever, and through a new one after each line of input."""

import select
import sys


def inner(number):
    return number * number % 7


def middle():
    return sum(map(inner, range(2000)))


def outer():
    while not select.select([sys.stdin], [], [], 0)[0]:
        middle()


def newcomer():
    while True:
        middle()


print("ready", flush=True)
outer()
newcomer()
