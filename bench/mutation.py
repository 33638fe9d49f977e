"""Changes one instruction of an AMD code object, through LLVM's tools."""

import json
import random
import re
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Iterator

LINE = re.compile(r"\t(.*?)\s*// ([0-9A-F]+): ([0-9A-F ]+)")
OPERAND = re.compile(r"(?<=, )(0x[0-9a-f]+|\d+)(?=,|$)")
TAKES_INTEGERS = re.compile(r"s_(?!load|buffer)|v_(?!mfma|\w*_f\d\d)")
OPPOSITES = {"lt": "le", "le": "lt", "gt": "ge", "ge": "gt", "lg": "eq",
             "ne": "eq", "eq": "ge"}


@dataclass(frozen=True)
class Instruction:
    address: int
    words: list[int]
    text: str

    @property
    def size(self) -> int:
        return 4 * len(self.words)

    @property
    def target(self) -> int | None:
        """Where a branch goes."""
        if not re.match(r"s_c?branch", self.text):
            return None
        offset = (self.words[0] & 0x7fff) - (self.words[0] & 0x8000)
        return self.address + 4 + 4 * offset


@dataclass(frozen=True)
class Mutant:
    change: str
    content: bytes
    instructions: list[Instruction]


def other_constants(text: str) -> Iterator[str]:
    if not TAKES_INTEGERS.match(text):
        return
    for operand in OPERAND.finditer(text):
        value = int(operand[0], 0)
        for other in sorted({value + 1, value - 1, 2 * value} - {value, -1}):
            yield f"{text[:operand.start()]}{other}{text[operand.end():]}"


def other_comparisons(text: str) -> Iterator[str]:
    if test := re.match(r"[sv]_cmp[kx]?_(lt|le|gt|ge|eq|lg|ne)_", text):
        yield text[:test.start(1)] + OPPOSITES[test[1]] + text[test.end(1):]


def no_barrier(text: str) -> Iterator[str]:
    if text == "s_barrier":
        yield "s_nop 0"


def weaker_waits(text: str) -> Iterator[str]:
    if not text.startswith("s_waitcnt "):
        return
    yield "s_nop 0"
    for counter in re.finditer(r"(vm|lgkm)cnt\((\d+)\)", text):
        for more in (1, 2, 4):
            yield (text[:counter.start(2)] + str(int(counter[2]) + more)
                   + text[counter.end(2):])


Kind = Callable[[str], Iterator[str]]
KINDS: list[Kind] = [other_constants, other_comparisons, no_barrier]


def output_of(*words: object, given: str = "") -> str:
    return subprocess.run([str(word) for word in words], input=given,
                          capture_output=True, text=True).stdout


class CodeObject:
    def __init__(self, path: Path, chip: str) -> None:
        self.chip = chip
        self.content = path.read_bytes()
        listing = output_of("llvm-objdump-22", "-d", path)
        self.instructions = [
            Instruction(int(address, 16),
                        [int(word, 16) for word in words.split()], text)
            for text, address, words in LINE.findall(listing)]
        sections = json.loads(output_of(
            "llvm-readobj-22", "-S", "--elf-output-style=JSON", path))
        code = next(each["Section"] for each in sections[0]["Sections"]
                    if each["Section"]["Name"]["Name"] == ".text")
        self.load_bias: int = code["Address"] - code["Offset"]

    def assemble(self, text: str) -> bytes:
        """Nothing for a text that is no instruction."""
        listing = output_of("llvm-mc-22", "-triple=amdgcn", "-show-encoding",
                            f"-mcpu={self.chip}", given=text)
        encoding = listing.partition("encoding:")[2]
        return bytes.fromhex("".join(re.findall(r"0x(\w\w)", encoding)))

    def mutants(self, kind: Kind, draw: random.Random) -> Iterator[Mutant]:
        """In random order, with at most one for each instruction."""
        for old in draw.sample(self.instructions, len(self.instructions)):
            texts = list(kind(old.text))
            if not texts:
                continue
            text = draw.choice(texts)
            code = self.assemble(text)
            start = old.address - self.load_bias
            content = (self.content[:start] + code
                       + self.content[start + old.size:])
            if len(code) == old.size and content != self.content:
                change = f"{old.address:#x}: {old.text} -> {text}"
                yield Mutant(change, content, [
                    replace(old, text=text) if each is old else each
                    for each in self.instructions])
