#!/usr/bin/env python3
"""A small paged-attention kernel in Triton, compiled ahead of time.

    python3 kernel.py gfx942 attention.hsaco
    python3 kernel.py sm_90 attention.cubin

It needs Triton 3.6, and neither a GPU nor PyTorch. kernel.toml describes the
result to pa-repro.
"""

import argparse
import re
import sys
import tomllib
from pathlib import Path

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

WARPS = 4
CONSTANTS = {"HEAD_SIZE": 128, "GROUP_TILE": 16, "TOKEN_TILE": 32}
TYPES = {
    "out": "*bf16", "q": "*bf16", "k": "*bf16", "v": "*bf16",
    "block_table": "*i32", "context_lens": "*i32", "qo_indptr": "*i32",
    "table_width": "i32", "block_size": "i32", "group": "i32",
    "scale": "fp32",
}
# The kernel may use wide loads on these; kernel.toml promises the same.
ALIGNED = ("out", "q", "k", "v")


@triton.jit
def paged_attention(
    out: tl.tensor, q: tl.tensor, k: tl.tensor, v: tl.tensor,
    block_table: tl.tensor, context_lens: tl.tensor, qo_indptr: tl.tensor,
    table_width: tl.tensor, block_size: tl.tensor, group: tl.tensor,
    scale: tl.tensor, HEAD_SIZE: tl.constexpr, GROUP_TILE: tl.constexpr,
    TOKEN_TILE: tl.constexpr,
) -> None:
    """One program takes one query token and the heads that share a KV head."""
    sequence = tl.program_id(0).to(tl.int64)
    kv_head = tl.program_id(2)
    kv_heads = tl.num_programs(2)
    token = tl.load(qo_indptr + sequence) + tl.program_id(1)
    later_tokens = tl.load(qo_indptr + sequence + 1) - 1 - token
    if later_tokens < 0:
        return
    visible = tl.load(context_lens + sequence) - later_tokens

    dims = tl.arange(0, HEAD_SIZE)[None, :]
    member = tl.arange(0, GROUP_TILE)[:, None]
    row = (token.to(tl.int64) * kv_heads + kv_head) * group + member
    query = tl.load(q + row * HEAD_SIZE + dims, member < group, 0.0)

    peak = tl.full([GROUP_TILE], float("-inf"), tl.float32)
    total = tl.zeros([GROUP_TILE], tl.float32)
    mixed = tl.zeros([GROUP_TILE, HEAD_SIZE], tl.float32)
    for start in range(0, visible, TOKEN_TILE):
        position = start + tl.arange(0, TOKEN_TILE)
        seen = position < visible
        entry = block_table + sequence * table_width + position // block_size
        page = tl.load(entry, seen, 0).to(tl.int64)
        slot = page * block_size + position % block_size
        at = (slot[:, None] * kv_heads + kv_head) * HEAD_SIZE + dims
        keys = tl.load(k + at, seen[:, None], 0.0)
        # Masked too: a weight of 0 does not cancel a NaN in an unused slot.
        values = tl.load(v + at, seen[:, None], 0.0)

        logits = tl.dot(query, tl.trans(keys)) * scale
        logits = tl.where(seen[None, :], logits, float("-inf"))
        new_peak = tl.maximum(peak, tl.max(logits, 1))
        fade = tl.exp(peak - new_peak)
        weights = tl.exp(logits - new_peak[:, None])
        total = total * fade + tl.sum(weights, 1)
        mixed = tl.dot(weights.to(values.dtype), values, mixed * fade[:, None])
        peak = new_peak

    result = mixed / tl.where(total > 0, total, 1.0)[:, None]
    tl.store(out + row * HEAD_SIZE + dims, result, member < group)


def target_of(chip: str) -> GPUTarget:
    """Triton's name for a chip such as gfx942 or sm_90."""
    if re.fullmatch(r"sm_\d+", chip):
        return GPUTarget("cuda", int(chip[3:]), 32)
    if re.fullmatch(r"gfx9\w+", chip):
        return GPUTarget("hip", chip, 64)
    raise argparse.ArgumentTypeError(f"{chip} is not like gfx942 or sm_90")


def require_shared_memory(needed: int) -> None:
    """The binary does not record this need, so pa-repro cannot check it."""
    description = Path(__file__).with_suffix(".toml")
    launch = tomllib.loads(description.read_text("utf-8"))["launch"][0]
    if launch["shared"] < needed:
        sys.exit(f"{description}: raise 'shared' to {needed}")


def main() -> None:
    """Compiles the kernel for one chip."""
    parser = argparse.ArgumentParser(description="Compile the kernel.")
    parser.add_argument("chip", type=target_of, help="gfx942, sm_90, ...")
    parser.add_argument("output", type=Path, help="the binary to write")
    arguments = parser.parse_args()

    source = ASTSource(
        paged_attention,
        signature=TYPES | dict.fromkeys(CONSTANTS, "constexpr"),
        constexprs=CONSTANTS,
        attrs={(paged_attention.arg_names.index(name),):
               [["tt.divisibility", 16]] for name in ALIGNED})
    compiled = triton.compile(source, arguments.chip, {"num_warps": WARPS})
    require_shared_memory(compiled.metadata.shared)
    arguments.output.write_bytes(compiled.kernel)


if __name__ == "__main__":
    main()
