"""Checks pa-repro's reference against PyTorch in float64.

    python3 make_golden.py PA_REPRO OUTPUT.json

For each case it has pa-repro dump the inputs, computes attention from them
with PyTorch, and stops if the dumped reference differs. It stores PyTorch's
results for the small cases, which check_test.cpp reads.
"""
import itertools
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy
import torch

SMALL = ("--seq-lens 3:21,1:5 --num-q-heads 4 --num-kv-heads 2 --head-size 8 "
         "--block-size 8 --num-blocks 6 --kv-dtype bf16")
STORED = [f"{SMALL} {flags}".strip() for flags in [
    "",
    "--causal no",
    "--non-causal-seqs 0",
    "--window 4",
    "--window 2 --causal no",
    "--soft-cap 5",
    "--alibi",
    "--sinks",
    "--dtype fp16 --kv-dtype fp16 --kv-layout vllm-v0",
    "--dtype fp32 --kv-dtype fp32 --kv-layout head-major --inputs normal",
    "--kv-dtype int8 --kv-layout interleaved --q-stride 40",
    "--kv-dtype fp8_e4m3 --kv-scale tensor",
    "--kv-dtype fp8_e4m3fnuz --kv-scale page",
    "--kv-dtype fp8_e5m2 --window 6 --soft-cap 5 --alibi --sinks",
]]
LARGE = ("--seq-lens 70:300,1:1000,5:5 --num-q-heads 9 --num-kv-heads 3 "
         "--head-size 80 --block-size 48 --num-blocks 40")
CHECKED = [" ".join((LARGE, *flags)) for flags in itertools.product(
    ["--kv-dtype bf16", "--kv-dtype fp8"], ["", "--causal no"],
    ["", "--window 100"], ["", "--soft-cap 50"], ["", "--alibi"],
    ["", "--sinks"])]

TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32,
         "int8": torch.int8, "fp8_e4m3": torch.float8_e4m3fn,
         "fp8_e4m3fnuz": torch.float8_e4m3fnuz, "fp8_e5m2": torch.float8_e5m2}


def load(folder, name, dtype=None):
    tensor = torch.from_numpy(numpy.load(folder / f"{name}.npy"))
    return tensor if dtype is None else tensor.view(TYPES[dtype]).double()


def load_cache(folder, case, name):
    """K or V as [pages, slots, heads, dims], times its scales."""
    cache = load(folder, name, case["kv_dtype"])
    layout = case["kv_layout"]
    if layout in ("aiter", "vllm-v0") and name == "K":
        cache = cache.permute(0, 3, 1, 2, 4).flatten(3)
    elif layout == "aiter":
        cache = cache.permute(0, 2, 4, 1, 3).flatten(1, 2)
    elif layout == "vllm-v0":
        cache = cache.permute(0, 3, 1, 2)
    elif layout == "head-major":
        cache = cache.transpose(1, 2)
    if case["kv_scale"] == "auto":
        return cache
    scales = load(folder, f"{name.lower()}_scale").double()
    while scales.dim() < 4:
        scales = scales.unsqueeze(-1)
    return cache * scales.transpose(1, 2)


def attend(folder, case, q, k, v, causal):
    """One sequence; each tensor is [heads, tokens, dims]."""
    logits = q @ k.transpose(1, 2) / q.shape[2] ** 0.5
    if cap := case["soft_cap"]:
        logits = cap * torch.tanh(logits / cap)
    keys = torch.arange(k.shape[1])
    behind = keys[-q.shape[1]:, None] - keys
    if case["alibi"]:
        logits -= load(folder, "alibi_slopes").double()[:, None, None] * behind
    if causal:
        logits[:, behind < 0] = -torch.inf
    if case["window"]:
        logits[:, behind.abs() >= case["window"]] = -torch.inf
    if case["sinks"]:
        sinks = load(folder, "sinks").double()[:, None, None]
        logits = torch.cat([logits, sinks.expand(-1, q.shape[1], 1)], dim=2)
    return logits.softmax(dim=2)[:, :, :k.shape[1]] @ v


def attention(folder):
    case = json.loads((folder / "case.json").read_text())
    group = case["num_q_heads"] // case["num_kv_heads"]
    q = load(folder, "Q", case["dtype"])
    caches = [load_cache(folder, case, name) for name in "KV"]
    starts = load(folder, "qo_indptr")
    rows = []
    for i, length in enumerate(load(folder, "context_lens")):
        pages = load(folder, "block_table")[i].long()
        k, v = (cache[pages].flatten(0, 1)[:length].transpose(0, 1)
                .repeat_interleave(group, dim=0) for cache in caches)
        own = q[starts[i]:starts[i + 1]].transpose(0, 1)
        causal = load(folder, "causal")[i]
        rows.append(attend(folder, case, own, k, v, causal).transpose(0, 1))
    return torch.cat(rows)


def main():
    program, output = sys.argv[1:]
    lines = []
    worst = 0
    for flags in STORED + CHECKED:
        with tempfile.TemporaryDirectory() as name:
            subprocess.run([program, *flags.split(), "--n-repeat", "1",
                            "--device", "sim", "--dump", name],
                           check=True, stdout=subprocess.DEVNULL)
            expected = attention(Path(name))
            difference = load(Path(name), "reference") - expected
        error = (difference.norm(dim=2) / expected.norm(dim=2)).max().item()
        if not error < 1e-4:
            sys.exit(f"the reference is off by {error:.2g} for {flags}")
        worst = max(worst, error)
        if flags in STORED:
            values = [float(f"{x:.7g}") for x in expected.flatten()]
            lines.append(json.dumps({"flags": flags, "output": values}))
    Path(output).write_text("[\n" + ",\n".join(lines) + "\n]\n")
    print(f"PyTorch {torch.__version__}: {len(STORED + CHECKED)} cases, "
          f"worst relative error of a row {worst:.2g}")


if __name__ == "__main__":
    main()
