# SPDX-License-Identifier: GPL-2.0-only
"""The programs that are profiled: each does fixed work on request, as workloads/rounds.c does."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from deps import jdk
from harness import nodes
from harness.lab import Lab, java_classes

SECOND = 10**9
RUNTIME_NOISE = 300  # for a runtime whose own threads never rest


@dataclass(frozen=True)
class Program:
    title: str
    argv: Callable[[Lab], list]
    root: str | re.Pattern  # a frame that every complete stack has
    published: tuple = ()  # (profiler, instructions per sample), measured elsewhere by this method
    noise: int = 100  # instructions per sample by which two undisturbed runs may differ


# With frame pointers, so that `perf record -g` has its best case.
C = Program("C, 62 frames", lambda lab: [lab.workload("rounds-fp")], "main")
# Without these, the JVM still compiles after the warm-up, which counts as the profiler's cost.
COMPILE_EARLY = ("-XX:-TieredCompilation", "-XX:CompileCommand=quiet",
                 "-XX:CompileCommand=exclude,Rounds::main")
JAVA = Program("Java 17, 62 frames",
               lambda lab: [jdk.home(17) / "bin/java", *COMPILE_EARLY, "-cp", java_classes(),
                            "Rounds"],
               "jni_CallStaticVoidMethod", (("async-profiler 4.5 -e cpu", 26500),))
GO = Program("Go 1.19, 62 frames", lambda lab: [lab.workload("go-stripped"), "rounds"],
             "runtime.goexit", noise=RUNTIME_NOISE)
NODE = Program("Node 24, 62 frames",
               lambda lab: [nodes.node(24), nodes.WORKLOADS / "rounds.js"], "Builtins_JSEntry",
               noise=RUNTIME_NOISE)


class Worker:
    """A program that is running, warm, in a guest that counts instructions."""

    def __init__(self, lab, program):
        self.noise = program.noise
        self.job = lab.start(*program.argv(lab))
        self.job.expect("^ready$")
        self._requests = 0
        for _ in range(3):
            self.rounds_per_second = 2000 * SECOND // self._time(2000)

    def _time(self, rounds):
        self.job.send(f"{rounds}\n")
        self._requests += 1
        self.job.expect(rf"(^took \d+\n){{{self._requests}}}")
        return int(re.findall(r"\d+", self.job.stdout)[-1])

    def work(self, seconds):
        """Do what takes about this long when undisturbed, and return the nanoseconds it took."""
        return self._time(round(self.rounds_per_second * seconds))
