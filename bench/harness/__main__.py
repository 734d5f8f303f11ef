"""Times hivelet beside its peers, checks that the answers agree, and prints a table."""

import argparse
import itertools
import multiprocessing
import re
import shutil
import statistics
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from . import answers, convert, growth, lineitem, peers, plugin, python, shapes, spark, subject, tpch
from .model import CHECKOUT, Job, Suite, Timing

SUITES: dict[str, Suite] = {
    "formats": lineitem.formats,
    "writers": lineitem.writers,
    "convert": convert.convert,
    "tpch": tpch.tpch,
    "shapes": shapes.shapes,
    "operators": shapes.operators,
    "plugin": plugin.plugin,
    "small": shapes.first_query,
    "python": python.python,
    "spark": spark.spark,
}
PEERS: dict[str, peers.Runner] = {**peers.PEERS, "Library": python.library}
SUBJECTS: dict[str, peers.Runner] = {**python.SUBJECTS, **spark.SUBJECTS}


@dataclass(frozen=True)
class Result:
    job: Job
    ours: Timing
    theirs: dict[str, Timing]

    def fastest(self) -> tuple[str, float] | None:
        return min(((peer, timing.seconds) for peer, timing in self.theirs.items()), key=lambda p: p[1], default=None)

    def disagreeing(self) -> list[str]:
        return [peer for peer, timing in self.theirs.items() if not answers.same(self.ours.answer, timing.answer)]


def measure(job: Job, peer_names: list[str], runs: int, scratch: Path) -> Result:
    def answered(timing: Timing, folder: Path) -> Timing:
        return replace(timing, answer=answers.digest(job, folder)) if job.into else timing

    def warm(name: str, runner: peers.Runner) -> Timing:
        spoken = replace(job, sql=job.dialects.get(name, job.sql))
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            return answered(
                process.submit(peers.measure, runner, spoken, scratch / name, runs).result(), scratch / name
            )

    def as_process() -> Timing:
        timings = []
        for _ in range(runs + 1):
            shutil.rmtree(scratch / "hivelet", ignore_errors=True)
            timings.append(subject.measure(job, scratch / "hivelet"))
        best = min(timings[1:], key=lambda timing: timing.seconds)
        return answered(replace(best, peak_mib=max(timing.peak_mib or 0 for timing in timings)), scratch / "hivelet")

    ours = warm("hivelet", SUBJECTS[job.subject]) if job.subject else as_process()
    return Result(job, ours, {peer: warm(peer, PEERS[peer]) for peer in peer_names})


def print_result(result: Result) -> None:
    job, ours, fastest = result.job, result.ours, result.fastest()
    peer = f"{fastest[0]} | {fastest[1]:.3f} | {fastest[1] / ours.seconds:.2f}" if fastest else "| | "
    wrong = "".join(f" ANSWER DIFFERS FROM {name}'S" for name in result.disagreeing())
    peak = f"{ours.peak_mib:.0f}" if ours.peak_mib else ""
    print(f"| {job.group} | {job.name} | {ours.seconds:.3f} | {peak} | {peer} |{wrong}", flush=True)


def print_summary(group: str, results: list[Result]) -> None:
    pairs = [(result.ours.seconds, fastest[1]) for result in results if (fastest := result.fastest())]
    if len(pairs) > 1:
        ours, theirs = (sum(times) for times in zip(*pairs, strict=True))
        mean = statistics.geometric_mean(theirs / ours for ours, theirs in pairs)
        print(f"| {group} | **total, geometric mean** | {ours:.3f} | | | {theirs:.3f} | **{mean:.2f}** |", flush=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)} (default: formats), or growth alone"
    )
    parser.add_argument("--only", default="", metavar="REGEX", help="run the jobs whose 'group job' matches")
    parser.add_argument("--peers", default=",".join(PEERS), help="the peers to run, with commas")
    parser.add_argument("--size", type=float, default=1, help="multiply the size of the data by this")
    parser.add_argument("--runs", type=int, default=3, help="keep the best of this many, after one to warm up")
    parser.add_argument("--data", type=Path, default=CHECKOUT / "bench/data", help="where the data is kept")
    arguments = parser.parse_args()
    if arguments.suites == ["growth"]:
        return int(not growth.report(arguments.data.resolve(), arguments.only))
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}")

    root, failed = arguments.data.resolve(), False
    jobs = [job for suite in arguments.suites or ["formats"] for job in SUITES[suite](root, arguments.size)]
    jobs = [job for job in jobs if re.search(arguments.only, f"{job.group} {job.name}")]
    print("| Data | Job | hivelet, s | Peak MiB | Fastest peer | Peer, s | Ratio |\n|---|---|--:|--:|---|--:|--:|")
    for group, members in itertools.groupby(jobs, key=lambda job: job.group):
        results = []
        for job in members:
            with tempfile.TemporaryDirectory(dir=root) as scratch:
                chosen = [peer for peer in job.peers if peer.lower() in arguments.peers.lower().split(",")]
                results.append(measure(job, chosen, arguments.runs, Path(scratch)))
            print_result(results[-1])
            failed |= bool(results[-1].disagreeing())
        print_summary(group, results)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
