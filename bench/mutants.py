#!/usr/bin/env python3
"""How many one-instruction faults in AITER's binaries the audit finds.

A mutant is caught when `pa-sweep audit --since` has a new finding for it.
Many a mutant is harmless, so each of the others gets random cases that owe
nothing to the audit's. It is a miss if one of them, which the original
passes, fails on it.

A weakened wait must make the audit exit with 1 if it leaves a use uncovered,
and a copy whose code is unchanged must make it exit with 0.

Exits with 1 when under 95% of either sort are caught, or a copy fails.
"""

import argparse
import csv
import itertools
import json
import random
import secrets
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from early_uses import early_uses
from mutation import KINDS, CodeObject, weaker_waits

TARGET = 0.95
REVISION = "e4048607a5"
SWEEP = Path(__file__).resolve().parent.parent / "build/bin/pa-sweep"
FINDINGS = ("CRASH", "WRONG", "HANG")

Case = dict[str, object]


@dataclass(frozen=True)
class Binary:
    chip: str
    name: str
    gqa: int
    qlen: int  # The longest that it takes.


BINARIES = [
    Binary("gfx950", "pa_bf16_noquant_gqa8_1tg_4w.co", 8, 1),
    Binary("gfx950", "pa_bf16_pertokenFp8_gqa8_1tg_4w_mtp_msk1.co", 8, 4),
    Binary("gfx942", "pa_fp16_pertokenInt8_gqa16_2tg_4w.co", 16, 1),
    Binary("gfx942", "pa_bf16_pertokenFp8_gqa16_1tg_4w_qlen32_msk1_ps.co",
           16, 2),
]


def random_case(binary: Binary, draw: random.Random) -> Case:
    def context() -> int:
        step = draw.choice([1, 16, 256, 256])
        return draw.randrange(0, 2400, step) + draw.randint(-1, 5)

    qlen = draw.randint(1, binary.qlen)
    sequences = [f"{qlen}:{max(context(), qlen)}"
                 for _ in range(draw.choice([1, 1, 2, 4, 8]))]
    kv_heads = draw.choice([1, 1, 2, 3])
    gqa = draw.choice([binary.gqa, draw.randint(1, binary.gqa)])
    options: Case = {
        "inputs": draw.choice(["uniform", "normal", "first", "last",
                               "mask-edges", "halves"]),
        "kv-splits": draw.randint(2, 4),
        "page-ids": 2 ** draw.randint(8, 21),
        "poison": draw.choice(["k-tail", "v-tail", "scale-tail", "page0",
                               "registers"]),
        "q-stride": (kv_heads * gqa + draw.randint(1, 3)) * 128,
        "sim-checks": "all",
        "straddle": "yes",
    }
    return {"seq-lens": ",".join(sequences), "num-kv-heads": kv_heads,
            "num-q-heads": kv_heads * gqa, "seed": draw.randrange(10**6),
            **{name: value if draw.random() < 0.2 else ""
               for name, value in options.items()}}


def sweep(*words: object) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        ended = subprocess.run(
            [SWEEP, *map(str, words), "--device", "sim", "--json",
             "--out", folder], capture_output=True, text=True)
    if ended.returncode not in (0, 1, 125) or not ended.stdout:
        sys.exit(ended.stderr)
    return json.loads(ended.stdout)


def run_cases(cases: list[Case], kernel: Path) -> list[Any]:
    with tempfile.NamedTemporaryFile("w", suffix=".csv") as file:
        table = csv.DictWriter(file, ["name", *cases[0]])
        table.writeheader()
        table.writerows({"name": i, **case} for i, case in enumerate(cases))
        file.flush()
        return sweep("run", file.name, "--kernel", kernel, "--fit",
                     "--check", "full", "--n-repeat", 1,
                     "--no-positive-controls")["cells"]


def outcome_of(kernel: Path, findings: list[Any],
               cases: list[Case]) -> tuple[str, str]:
    for finding in findings:
        if finding["status"] == "new":
            return "caught", finding["reason"]
    for cell in run_cases(cases, kernel):
        if cell["verdict"] in FINDINGS:
            return "MISSED", f"{cell['reason']}: {cell['command']}"
    return "harmless", ""


def gate(content: bytes, original: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        kernel = Path(folder) / original.name
        kernel.write_bytes(content)
        return sweep("audit", "--kernel", kernel,
                     "--since", original)["exit_code"]


def measure_waits(binary: Binary, original: Path, count: int,
                  draw: random.Random) -> Counter[str]:
    code = CodeObject(original, binary.chip)
    known = early_uses(code.instructions)
    counts: Counter[str] = Counter()
    for mutant in itertools.islice(code.mutants(weaker_waits, draw), count):
        uncovers = bool(early_uses(mutant.instructions) - known)
        fails = gate(mutant.content, original) == 1
        outcome = {(True, True): "wait caught", (True, False): "wait MISSED",
                   (False, True): "wait flagged",
                   (False, False): "wait spare"}[uncovers, fails]
        counts[outcome] += 1
        print(f"  {outcome:13}{mutant.change}", flush=True)
    if gate(code.content + bytes(4), original) != 0:
        counts["false alarm"] += 1
        print("  a copy with the same code FAILED", flush=True)
    return counts


def measure(binary: Binary, original: Path, arguments: argparse.Namespace,
            draw: random.Random) -> Counter[str]:
    folder = original.parent
    code = CodeObject(original, binary.chip)
    changes: dict[Path, str] = {}
    for kind in KINDS:
        for mutant in itertools.islice(code.mutants(kind, draw),
                                       arguments.mutants):
            path = folder / "mutants" / str(len(changes)) / binary.name
            path.parent.mkdir(parents=True)
            path.write_bytes(mutant.content)
            changes[path] = mutant.change

    drawn = [random_case(binary, draw) for _ in range(arguments.cases)]
    cases = [drawn[int(cell["name"])] for cell in run_cases(drawn, original)
             if cell["verdict"] == "OK"]
    print(f"{binary.name} passes {len(cases)} random cases", flush=True)
    audit = sweep("audit", "--kernel", folder / "mutants", "--since", original)
    findings = {Path(each["path"]): each["findings"]
                for each in audit["binaries"]}
    counts: Counter[str] = Counter()
    for path, change in changes.items():
        outcome, why = outcome_of(path, findings.get(path, []), cases)
        counts[outcome] += 1
        print(f"  {outcome:9}{change}  {why}", flush=True)
    return counts


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("aiter", help="an AITER repository")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--mutants", type=int, default=10,
                        help="of each kind in each binary; twice as many "
                             "of waits")
    parser.add_argument("--cases", type=int, default=200,
                        help="random ones, for a mutant that is not caught")
    parser.add_argument("--keep", type=Path, help="a new folder for mutants")
    arguments = parser.parse_args()
    print(f"seed {arguments.seed}", flush=True)
    counts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as scratch:
        for i, binary in enumerate(BINARIES):
            folder = (arguments.keep or Path(scratch)).resolve() / str(i)
            folder.mkdir(parents=True)
            draw = random.Random(f"{arguments.seed} {binary.name}")
            original = folder / binary.name
            original.write_bytes(subprocess.check_output(
                ["git", "-C", arguments.aiter, "show",
                 f"{REVISION}:hsa/{binary.chip}/pa/{binary.name}"]))
            counts += measure(binary, original, arguments, draw)
            counts += measure_waits(binary, original, 2 * arguments.mutants,
                                    draw)
    wrong = counts["caught"] + counts["MISSED"]
    print(f"caught {counts['caught']} of {wrong} wrong mutants "
          f"({counts['caught'] / wrong:.1%}); {counts['harmless']} harmless")
    uncovered = counts["wait caught"] + counts["wait MISSED"]
    print(f"caught {counts['wait caught']} of {uncovered} weakened waits that "
          f"leave a use uncovered; of the others, {counts['wait flagged']} "
          f"exit with 1 and {counts['wait spare']} with 0")
    print(f"{counts['false alarm']} of {len(BINARIES)} unchanged copies fail")
    is_met = (counts["caught"] >= TARGET * wrong
              and counts["wait caught"] >= TARGET * uncovered
              and counts["false alarm"] == 0)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main())
