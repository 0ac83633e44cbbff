#!/usr/bin/env python3
"""Runs a dataset in a sandbox under seeded faults, and checks that each archive ends done once.

A seed fixes the order of the faults and their pauses, but not what each one happens to hit.
"""

from __future__ import annotations

import argparse
import collections
import contextlib
import hashlib
import json
import multiprocessing
import os
import pwd
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable

NAME = "storm"
DISTINCT_ARCHIVES = 5
MOST_RERUNS = 6
SECONDS_WITHOUT_PROGRESS = 600
SUBMIT_OPTIONS = ["--cpus=2", "--retries=2"]

# A job whose launch a stopped controller has lost runs, for Slurm, until its time limit.
SHORT_JOBS = 'slurm = { sbatch_options = ["--time=1"]; follow_up_options = ["--time=1"]; };\n'

# Without the pause a task would be over before any fault could hit it.
SLOW_WORKLOAD = """#!/bin/sh
case " $* " in *" --progress "*) sleep 0.4 ;; esac
exec "${0%/*}/cbmunpack.real" "$@"
"""


class Violation(Exception):
    """The status has lied, or the dataset did not come to an end."""


@dataclass
class Outcome:
    seed: int
    failure: str = ""
    seconds: float = 0
    reruns: int = 0
    plans_resumed: int = 0
    faults: collections.Counter[str] = field(default_factory=collections.Counter)
    causes: collections.Counter[str] = field(default_factory=collections.Counter)


def require(condition: object, message: str) -> None:
    if not condition:
        raise Violation(message)


class Storm:
    def __init__(self, folder: Path, outcome: Outcome, archives: int, submit_limit: int) -> None:
        self.folder, self.outcome, self.archives = folder, outcome, archives
        self.submit_limit = submit_limit
        self.random = random.Random(outcome.seed)
        self.sandbox, self.out = folder / "sandbox", folder / "out"
        self.environment = {"PATH": f"{folder}/bin:{os.environ['PATH']}", "HOME": str(folder)}
        self.expected: dict[str, tuple[int, str]] = {}

    def run(self, *words: object, check: bool = True) -> subprocess.CompletedProcess[str]:
        done = subprocess.run([str(word) for word in words], env=self.environment, cwd=self.folder,
                              capture_output=True, text=True, check=False)
        require(not check or done.returncode == 0, f"{words}: {done.returncode}: {done.stderr}")
        return done

    def start(self) -> None:
        settings = ["MinJobAge=2", f"MaxArraySize={max(self.archives // 5, self.submit_limit + 1)}",
                    f"MaxJobCount={self.archives * 2 // 3}", "MessageTimeout=3",
                    # A requeued job waits until its old credential has expired.
                    f"AuthInfo=socket={self.sandbox}/run/munge.socket,cred_expire=5"]
        plugins = [] if self.outcome.seed % 2 else ["--no-plugins"]
        accounting = ["--accounting"] if self.submit_limit else []
        self.run("cbm-sandbox", "up", self.sandbox, *plugins, *accounting,
                 *(word for setting in settings for word in ("--slurm-setting", setting)))
        with (self.sandbox / "cbm.cfg").open("a") as configuration:
            configuration.write(SHORT_JOBS)
        listed = self.run("sh", "-c", '. "$0" && env -0', self.sandbox / "env").stdout
        self.environment = dict(line.split("=", 1) for line in listed.split("\0") if line)
        if self.submit_limit:
            self.run("sacctmgr", "--immediate", "modify", "qos", "normal", "set",
                     f"MaxSubmitJobsPerUser={self.submit_limit}")
            deadline = time.monotonic() + 30
            while not self.run("sbatch", "--test-only", f"--array=0-{self.submit_limit}", "--wrap=true",
                               check=False).stderr.count("SubmitJob"):
                require(time.monotonic() < deadline, "the submit limit does not take effect")
                time.sleep(0.2)

    def dump_digest(self, path: Path | str) -> str:
        return hashlib.sha256(self.run("cbmunpack", "dump", path).stdout.encode()).hexdigest()

    def make_archives(self) -> None:
        (self.folder / "in").mkdir()
        for kind in range(DISTINCT_ARCHIVES):
            self.run("cbmunpack", "synth", "-o", f"{kind}.tsa", "--timeslices=1",
                     f"--seed={self.random.randrange(1, 10**6)}")
            summary = self.run("cbmunpack", "unpack", f"{kind}.tsa", "--readout=mcbm2022",
                               "--backend=reference", "-o", "reference.h5", "--summary=-").stdout
            truth = json.loads(summary)["digis"], self.dump_digest("reference.h5")
            for position in range(kind, self.archives, DISTINCT_ARCHIVES):
                path = self.folder / "in" / f"a{position}.tsa"  # a bare number would be a run
                # With another user in its header, it is no copy.
                original = (self.folder / f"{kind}.tsa").read_bytes()
                path.write_bytes(original.replace(b"cbmunpack", b"%09d" % position, 1))
                os.utime(path, (0, time.time() - 86400))  # a task waits for a new file to rest
                self.expected[str(path)] = truth

    def own_processes(self, command: str) -> list[int]:
        """Those of this sandbox's copy of cbmbatch that run that command."""
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if ((entry / "exe").readlink() == self.folder / "bin/cbmbatch"
                        and (entry / "cmdline").read_text().split("\0")[1:2] == [command]):
                    found.append(int(entry.name))
        return found

    def tasks(self, states: str = "R") -> list[str]:
        return self.run("squeue", "-h", "-r", "-t", states, "-n", NAME, "-o", "%i",
                        check=False).stdout.split()

    def outputs(self) -> int:
        return sum(name.endswith(".h5") for name in os.listdir(self.out))

    def wait_for_work(self, outputs: int) -> None:
        """Until a task runs and that many are done, so that the faults spread over a long run."""
        seen, deadline = -1, 0.0
        while (done := self.outputs()) < self.archives:
            if done >= outputs and self.own_processes("task"):
                return
            if done > seen:
                seen, deadline = done, time.monotonic() + 8
            elif time.monotonic() > deadline:
                self.act_as_administrator()
                self.resume_plan()
                return
            time.sleep(0.2)

    # Each fault gets a number from 0 to 1, and says whether it has hit anything.

    def signal_one(self, processes: list[int], chance: float, number: int) -> bool:
        with contextlib.suppress(ProcessLookupError, IndexError):
            os.kill(processes[int(chance * len(processes))], number)
            return True
        return False

    def kill_task(self, chance: float) -> bool:
        return self.signal_one(self.own_processes("task"), chance, signal.SIGKILL)

    def stop_task(self, chance: float) -> bool:
        return self.signal_one(self.own_processes("task"), chance, signal.SIGTERM)

    def crash_workload(self, chance: float) -> bool:
        children = []
        for task in self.own_processes("task"):
            with contextlib.suppress(OSError):
                children += map(int, Path(f"/proc/{task}/task/{task}/children").read_text().split())
        return self.signal_one(children, chance, signal.SIGSEGV)

    def tell_slurm(self, tasks: list[str], chance: float, *command: str) -> bool:
        return bool(tasks) and not self.run(*command, tasks[int(chance * len(tasks))],
                                            check=False).returncode

    def cancel_task(self, chance: float) -> bool:
        return self.tell_slurm(self.tasks("R" if chance < 0.6 else "R,PD"), chance, "scancel")

    def requeue_task(self, chance: float) -> bool:
        return self.tell_slurm(self.tasks(), chance, "scontrol", "requeue")

    def waiting_follow_ups(self) -> list[str]:
        return self.run("squeue", "-h", "-t", "PD", "-n", f"{NAME}.follow-up", "-o", "%i",
                        check=False).stdout.split()

    def cancel_follow_up(self, chance: float) -> bool:
        return self.tell_slurm(self.waiting_follow_ups(), chance, "scancel")

    def kill_follow_up(self, chance: float) -> bool:
        """Starts it ahead of its time, since it runs for only a moment, and kills it on its way."""
        self.resume_plan()
        for job in self.waiting_follow_ups():
            self.run("scontrol", "update", f"JobId={job}", "Dependency=", "StartTime=now", check=False)
        deadline = time.monotonic() + 5
        while not (running := self.own_processes("follow-up")) and time.monotonic() < deadline:
            time.sleep(0.01)
        time.sleep(0.1 * chance ** 2)
        return self.signal_one(running, chance, signal.SIGKILL)

    def interrupt(self, service: str, chance: float) -> bool:
        self.run("cbm-sandbox", "stop", self.sandbox, service)
        time.sleep(0.3 + chance)
        if chance > 0.5:
            self.look()
        self.run("cbm-sandbox", "start", self.sandbox, service)
        return True

    def stop_database(self, chance: float) -> bool:
        return self.interrupt("db", chance)

    def stop_controller(self, chance: float) -> bool:
        return self.interrupt("controller", chance)

    def stop_node(self, chance: float) -> bool:
        return self.interrupt(f"node{1 + int(chance * 100) % 2}", chance)

    def protect_folder(self, chance: float) -> bool:
        record = self.out / "cbmbatch"
        folders = [self.out]
        if int(chance * 100) % 2:
            folders += [record, *(path for path in record.iterdir() if path.is_dir())]
        for folder in folders:
            folder.chmod(0o555)
        time.sleep(0.3 + chance / 2)
        self.look()
        for folder in folders:
            folder.chmod(0o755)
        return True

    def race_reruns(self, chance: float) -> bool:
        """Two at once, of which one is killed on its way."""
        both = [subprocess.Popen(["cbmbatch", "rerun", NAME, *SUBMIT_OPTIONS], env=self.environment,
                                 cwd=self.folder, stderr=subprocess.DEVNULL) for _ in range(2)]
        time.sleep(0.05 + 0.4 * chance)
        both[0].kill()
        for rerun in both:
            rerun.wait()
        return True

    def look(self) -> dict[str, Any] | None:
        """At any moment, what is done is whole and has its true count."""
        answer = self.run("cbmbatch", "status", NAME, "--json", check=False)
        if answer.returncode == 69 and "database" in answer.stderr:
            return None
        require(answer.returncode == 0, f"status: {answer.stderr}")
        status: dict[str, Any] = json.loads(answer.stdout)
        for archive in status["archives"]:
            if archive["state"] == "done":
                require(archive["digis"] == self.expected[archive["path"]][0]
                        and Path(archive["output"]).is_file(), f"not done: {archive}")
            require(archive["cause"] or archive["state"] not in ("failed", "cancelled"),
                    f"no cause: {archive}")
        return status

    def blow(self, rounds: int) -> None:
        faults: list[Callable[[float], bool]] = rounds * [
            self.kill_task, self.stop_task, self.crash_workload, self.cancel_task,
            self.requeue_task, self.stop_database, self.stop_controller, self.stop_node,
            self.protect_folder, self.race_reruns, self.kill_follow_up, self.cancel_follow_up]
        self.random.shuffle(faults)
        for count, (fault, chance) in enumerate([(fault, self.random.random()) for fault in faults]):
            self.wait_for_work(count * self.archives * 3 // (4 * len(faults)))
            self.outcome.faults[fault.__name__] += fault(chance)
            if chance < 0.3:
                self.look()

    def act_as_administrator(self) -> None:
        """A controller that was stopped before it saved a launch repeats it. Slurm then drains the
        node for a duplicate job id and holds the task, until a person steps in."""
        for node in self.run("sinfo", "-h", "-N", "-t", "drain", "-o", "%N", check=False).stdout.split():
            self.run("scontrol", "update", f"NodeName={node}", "State=RESUME", check=False)
        for line in self.run("squeue", "-h", "-r", "-t", "PD", "-o", "%i %r", check=False).stdout.splitlines():
            if "held" in line.lower():
                self.run("scontrol", "release", line.split()[0], check=False)

    def resume_plan(self) -> bool:
        """Does what the status advises if it says that no job will carry the plan on."""
        status = self.look()
        if not status or status["outlook"]["follow_up"] not in ("missing", "cancelled"):
            return False
        answer = self.run("cbmbatch", "follow-up", self.out, check=False)
        self.outcome.plans_resumed += 1
        require(self.outcome.plans_resumed <= sum(self.outcome.faults.values()) + 1,
                f"the plan is lost more often than there were faults: {answer.stderr}")
        return True

    def settle(self) -> None:
        seen, deadline = -1, 0.0
        while True:
            queue = self.run("squeue", "-h", check=False)
            if queue.returncode or queue.stdout:
                if self.outputs() > seen:
                    seen, deadline = self.outputs(), time.monotonic() + SECONDS_WITHOUT_PROGRESS
                require(time.monotonic() < deadline, f"the queue does not empty:\n{queue.stdout}")
                self.act_as_administrator()
                time.sleep(0.5)
                continue
            status = self.look()
            require(status and status["up_to_date"], "no status although all is up")
            assert status
            require(status["states"]["queued"] + status["states"]["running"] == 0,
                    f"active without a job: {status['states']}")
            outlook = status["outlook"]
            require(outlook["follow_up"] in (("missing", "cancelled") if outlook["due"] else ("none",))
                    and status["planned"] == 0, f"the queue is empty, and the status says: {outlook}")
            if status["states"]["done"] == self.archives:
                return
            if self.resume_plan():
                continue
            self.outcome.reruns += 1
            require(self.outcome.reruns <= MOST_RERUNS, f"reruns do not help: {status['states']}")
            self.run("cbmbatch", "rerun", NAME, *SUBMIT_OPTIONS)

    def sql(self, query: str) -> list[list[str]]:
        rows = self.run("mariadb", "--batch", "--skip-column-names", "cbm", "-e", query).stdout
        return [row.split("\t") for row in rows.splitlines()]

    def check_end(self) -> None:
        view = self.sql("SELECT path, state, digis, output FROM archive_status")
        require(sorted(row[0] for row in view) == sorted(self.expected), "rows are missing")
        for path, state, digis, output in view:
            require(state == "done" and (int(digis), self.dump_digest(output)) == self.expected[path],
                    f"{output} is not what the reference makes of {path}")
        attempts = self.sql("SELECT position, state, cause FROM attempts")
        done = sorted(int(position) for position, state, _ in attempts if state == "done")
        require(done == list(range(self.archives)), "an archive was done twice")
        require(all(state not in ("queued", "running") for _, state, _ in attempts),
                "an attempt is still open")
        self.outcome.causes.update(cause for _, state, cause in attempts if state != "done")

        outputs = {Path(row[3]) for row in view} | {self.out / "cbmbatch"}
        left = [*self.out.rglob("*.partial"), *self.out.glob("cbmbatch/work/*"),
                *set(self.out.iterdir()) - outputs]
        require(not left, f"left behind: {left}")
        self.run("cbmbatch", "verify", NAME)
        self.run("cbmbatch", "import", self.out)
        require(sorted(self.sql("SELECT position, state, cause FROM attempts")) == sorted(attempts),
                "the folder and the database disagree")


def install(programs: Path, folder: Path) -> None:
    """Root ignores permissions, so the storm runs as nobody, with a copy that nobody can read."""
    shutil.copytree(programs, folder / "bin")
    shutil.copytree(programs.parent / "lib", folder / "lib", ignore=shutil.ignore_patterns("*.a"))
    workload = folder / "bin/cbmunpack"
    workload.rename(folder / "bin/cbmunpack.real")
    workload.write_text(SLOW_WORKLOAD)
    workload.chmod(0o755)
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        for path in [folder, *folder.rglob("*")]:
            os.chown(path, nobody.pw_uid, nobody.pw_gid)
        os.setgroups([])
        os.setgid(nobody.pw_gid)
        os.setuid(nobody.pw_uid)


def run_seed(job: tuple[int, argparse.Namespace]) -> Outcome:
    seed, options = job
    outcome, start = Outcome(seed), time.monotonic()
    folder = Path(tempfile.mkdtemp(prefix="cbm-storm.", dir="/tmp")).resolve()
    install(options.programs.resolve(), folder)
    storm = Storm(folder, outcome, options.archives, options.submit_limit)
    try:
        storm.make_archives()
        storm.start()
        storm.run("cbmbatch", "submit", NAME, "in", "--output=out", "--readout=mcbm2022",
                  *SUBMIT_OPTIONS)
        storm.blow(options.rounds)
        storm.settle()
        storm.check_end()
    except Violation:
        outcome.failure = f"{traceback.format_exc()}its files stay in {folder}"
    finally:
        storm.run("cbm-sandbox", "down", storm.sandbox, check=False)
    if not outcome.failure:
        shutil.rmtree(folder)
    outcome.seconds = time.monotonic() - start
    return outcome


def listed(counts: collections.Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default=Path("build/bin"))
    parser.add_argument("--first-seed", type=int, default=1, help="odd seeds run with the plugins")
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--archives", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=2, help="how often each fault is tried")
    parser.add_argument("--submit-limit", type=int, default=0, help="MaxSubmitJobs, with a slurmdbd")
    parser.add_argument("--jobs", type=int, default=1, help="how many seeds run side by side")
    options = parser.parse_args()

    total, failed = Outcome(0), 0
    jobs = [(options.first_seed + i, options) for i in range(options.seeds)]
    # A process that has become nobody cannot install the next copy.
    with multiprocessing.get_context("fork").Pool(options.jobs, maxtasksperchild=1) as pool:
        for outcome in pool.imap_unordered(run_seed, jobs):
            print(f"seed {outcome.seed}: {outcome.failure or 'ok'}; {outcome.seconds:.0f} s, "
                  f"{sum(outcome.faults.values())} faults, {sum(outcome.causes.values())} attempts "
                  f"spoilt, {outcome.plans_resumed} plans resumed, {outcome.reruns} reruns at the end",
                  flush=True)
            failed += bool(outcome.failure)
            total.faults += outcome.faults
            total.causes += outcome.causes
    print(f"faults: {listed(total.faults)}\ncauses: {listed(total.causes)}")
    print(f"{options.seeds - failed} of {options.seeds} seeds passed, with {options.archives} archives each")
    return 1 if failed or not total.causes else 0


if __name__ == "__main__":
    sys.exit(main())
