# SPDX-License-Identifier: GPL-2.0-only
"""Python with known callers, lines and shares. The argument names the function to run.

Tests find a line by the comment at its end. A line of input makes `shares` print the CPU time that
it has measured for each of its parts.
"""

import ctypes
import gc
import select
import sys
import threading
import time


def spin(count):
    while count:  # spin
        count -= 1  # spin


class Shape:
    def __init__(self):
        spin(30000)  # __init__

    def größe(self):
        def inner():
            spin(10000)  # inner
        inner()  # größe


def numbers():
    while True:
        spin(20000)  # numbers
        yield


async def leaf():
    spin(20000)  # leaf


async def task():
    await leaf()  # task


def resume():
    try:
        task().send(None)  # resume
    except StopIteration:
        pass


def compare(left, right):
    spin(20000)  # compare
    return 0


def sort(libc=ctypes.CDLL(None),
         callback=ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)):
    libc.qsort((ctypes.c_int * 2)(), 2, 4, callback)  # sort


def read(libc=ctypes.CDLL(None), zeros=open("/dev/zero"), room=ctypes.create_string_buffer(2**22)):
    libc.read(zeros.fileno(), room, len(room))  # read


def add_unstarted_thread_state():
    """A server that starts a thread for each request often has one. It has its creator's id."""
    ctypes.pythonapi.PyInterpreterState_Get.restype = ctypes.c_void_p
    ctypes.pythonapi.PyThreadState_New(ctypes.c_void_p(ctypes.pythonapi.PyInterpreterState_Get()))


def shares():
    parts = {"__init__": Shape, "größe": Shape().größe, "numbers": numbers().__next__,
             "resume": resume, "sort": sort, "read": read}
    spent = dict.fromkeys(parts, 0.0)
    while True:
        for name, part in parts.items():
            start = time.thread_time()
            part()  # shares
            spent[name] += time.thread_time() - start
        if select.select([sys.stdin], [], [], 0)[0] and sys.stdin.readline():
            print("spent", *spent.values(), flush=True)


def even(function):
    function()


def odd(function):
    function()


def churn():
    """Each function is freed soon, and its name, file and lines say who must have called it."""
    gc.set_threshold(20, 2, 2)
    recent = []
    for serial in range(10**9):
        caller = (even, odd)[serial % 2]
        name, scope = f"{caller.__name__:_<4}_{serial % 997:03}", {"spin": spin}
        source = "\n" * (serial % 997 % 7) + f"def {name}():\n    spin(20000)"
        exec(compile(source, f"{name}.py", "exec"), scope)
        caller(scope[name])
        # Every third lives long enough to be read. The others are cyclic garbage at once.
        recent = recent[-400:] + [scope] * (serial % 3 == 0)
        # A free-threaded build would collect too seldom on its own.
        if serial % 10 == 0 and "t" in sys.abiflags:
            gc.collect()


def descend(depth):
    return descend(depth - 1) if depth else spin(10**6)


def deep():
    sys.setrecursionlimit(2000)
    while True:
        descend(300)
        descend(1100)


def fibonacci(n):
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def compute():
    while True:
        fibonacci(15)


def hold(lock):
    while True:
        with lock:
            time.sleep(0.4)  # hold
        time.sleep(0.1)


def want(lock):
    while True:
        with lock:  # want
            pass
        time.sleep(0.02)


def contend():
    lock, again = threading.Lock(), threading.RLock()
    for name, target, *args in [("the thread that holds", hold, lock), ("wants", want, lock),
                                ("holds again", hold, again), ("wants again", want, again),
                                ("sleeps", threading.Event().wait),
                                *((f"computes-{n}", compute) for n in range(3))]:
        threading.Thread(target=target, name=name, args=args).start()


def hog():
    threading.Thread(target=want, name="starves", args=(threading.Lock(),)).start()
    while True:
        sum(range(10**7))  # This one call keeps the GIL.


def main():
    add_unstarted_thread_state()
    print("ready", flush=True)
    globals()[sys.argv[1]]()


main()
