"""Which instructions use a register before a wait covers its load.

This is the mutation benchmark's own answer, from llvm-objdump's text. It
shares no code with the product, and carries every pending load forward at
once where the product follows one load at a time.
"""

import re

from mutation import Instruction

REGISTER = re.compile(r"\b([vsa])(?:(\d+)\b|\[(\d+):(\d+)\])")
NO_WAIT = {"vm": 63, "lgkm": 15}
COUNTERS = {"memory": "vm", "lds": "lgkm", "scalar": "lgkm"}

# For each register and queue, the fewest instructions that entered that
# queue after the register's load.
Pending = dict[tuple[str, str], int]


def registers_in(text: str) -> list[str]:
    return [f"{file}{number}"
            for file, only, first, last in REGISTER.findall(text)
            for number in range(int(only or first), int(only or last) + 1)]


def queue_of(text: str) -> str:
    if text.startswith(("buffer_", "global_")):
        return "memory"
    if text.startswith("ds_"):
        return "lds"
    return "scalar" if text.startswith(("s_load", "s_buffer_load")) else ""


def after_wait(text: str, pending: Pending) -> Pending:
    limits = {name: int(count) for name, count
              in re.findall(r"(vm|lgkm)cnt\((\d+)\)", text)
              if int(count) != NO_WAIT[name]}
    return {(register, queue): later
            for (register, queue), later in pending.items()
            if later < limits.get(COUNTERS[queue], 64)}


def step(text: str, pending: Pending) -> tuple[Pending, set[str]]:
    """What is pending after the instruction, and what it used early."""
    if text.startswith("s_waitcnt"):
        return after_wait(text, pending), set()
    own = queue_of(text)
    first, _, others = text.partition(",")
    is_store = re.search(r"store|ds_write| lds|s_cmp", text) is not None
    written = [] if is_store else registers_in(first)
    read = registers_in(text if is_store else others)
    in_order = own if own != "scalar" else ""
    early = {register for register in read + written for queue in COUNTERS
             if (register, queue) in pending
             and (register in read or queue != in_order)}
    after = dict(pending)
    if in_order:
        after = {key: min(later + (key[1] == own), 63)
                 for key, later in pending.items()}
    for register in written:
        for queue in COUNTERS:
            after.pop((register, queue), None)
        if own:
            after[register, own] = 0
    return after, early


def early_uses(code: list[Instruction]) -> set[tuple[int, str]]:
    """Each as the instruction's address and the register."""
    index_of = {each.address: i for i, each in enumerate(code)}
    before: dict[int, Pending] = {0: {}}
    waiting = {0}
    found: set[tuple[int, str]] = set()
    while waiting:
        i = min(waiting)
        waiting.remove(i)
        each = code[i]
        pending, early = step(each.text, before[i])
        found |= {(each.address, register) for register in early}
        ends = each.text.startswith(("s_branch", "s_endpgm"))
        successors = [] if ends else [i + 1]
        if each.target is not None:
            successors.append(index_of[each.target])
        for successor in successors:
            known = before.get(successor)
            joined = dict(known or {})
            for key, later in pending.items():
                joined[key] = min(later, joined.get(key, later))
            if joined != known and successor < len(code):
                before[successor] = joined
                waiting.add(successor)
    return found
