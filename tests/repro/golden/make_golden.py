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
LATENT = "--mla --num-kv-heads 1 --v-head-size 6"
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
    "--lse --sinks --softmax-scale 0.9",
    "--dtype fp8_e4m3 --v-head-size 4 --kv-layout plain",
    f"{LATENT} --lse",
    f"{LATENT} --lse --dtype fp8_e4m3fnuz --kv-dtype auto --kv-scale tensor",
    f"{LATENT} --lse --cp-ranks 3 --cp-rank 1 --softmax-scale 0.135",
]]
LARGE = ("--seq-lens 70:300,1:1000,5:5 --num-q-heads 9 --num-kv-heads 3 "
         "--head-size 80 --block-size 48 --num-blocks 40")
CHECKED = [" ".join((LARGE, *flags)) for flags in itertools.product(
    ["--kv-dtype bf16", "--kv-dtype fp8"], ["", "--causal no"],
    ["", "--window 100"], ["", "--soft-cap 50"], ["", "--alibi"],
    ["", "--sinks"])]
MLA = "--mla --lse --seq-lens 4:300,1:1000,2:2 --num-q-heads 16"
CHECKED += [" ".join((MLA, *flags)) for flags in itertools.product(
    ["--kv-dtype bf16", "--kv-dtype fp8", "--dtype fp8 --kv-scale tensor"],
    ["", "--causal no", "--cp-ranks 4 --cp-rank 2"],
    ["", "--softmax-scale 0.135"])]

TYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32,
         "int8": torch.int8, "fp8_e4m3": torch.float8_e4m3fn,
         "fp8_e4m3fnuz": torch.float8_e4m3fnuz, "fp8_e5m2": torch.float8_e5m2}


def load(folder, name, dtype=None):
    tensor = torch.from_numpy(numpy.load(folder / f"{name}.npy"))
    return tensor if dtype is None else tensor.view(TYPES[dtype]).double()


def load_cache(folder, case, name):
    """K or V as [pages, slots, heads, dims], times its scales."""
    if case["mla"] and name == "V":
        return load_cache(folder, case, "K")[..., :case["v_head_size"]]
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
    """One sequence's output, with its log-sum-exp as one more column.

    Each tensor is [heads, tokens, dims].
    """
    scale = case["softmax_scale"] or q.shape[2] ** -0.5
    logits = q @ k.transpose(1, 2) * scale
    if cap := case["soft_cap"]:
        logits = cap * torch.tanh(logits / cap)
    whole = torch.arange(k.shape[1] * case["cp_ranks"])
    keys = whole[case["cp_rank"]::case["cp_ranks"]]
    behind = whole[-q.shape[1]:, None] - keys
    if case["alibi"]:
        logits -= load(folder, "alibi_slopes").double()[:, None, None] * behind
    if causal:
        logits[:, behind < 0] = -torch.inf
    if case["window"]:
        logits[:, behind.abs() >= case["window"]] = -torch.inf
    if case["sinks"]:
        sinks = load(folder, "sinks").double()[:, None, None]
        logits = torch.cat([logits, sinks.expand(-1, q.shape[1], 1)], dim=2)
    output = logits.softmax(dim=2)[:, :, :k.shape[1]] @ v
    return torch.cat([output, logits.logsumexp(dim=2, keepdim=True)], dim=2)


def attention(folder):
    case = json.loads((folder / "case.json").read_text())
    group = case["num_q_heads"] // case["num_kv_heads"]
    q = load(folder, "Q", case["dtype"])
    if case["dtype"].startswith("fp8"):
        q *= load(folder, "q_scale").double()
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
    both = torch.cat(rows)
    return both[..., :-1], both[..., -1]


def rounded(tensor):
    return [float(f"{x:.7g}") for x in tensor.flatten()]


def main():
    program, output = sys.argv[1:]
    lines = []
    worst = 0
    worst_log_sum = 0
    for flags in STORED + CHECKED:
        with tempfile.TemporaryDirectory() as name:
            subprocess.run([program, *flags.split(), "--n-repeat", "1",
                            "--device", "sim", "--dump", name],
                           check=True, stdout=subprocess.DEVNULL)
            expected, log_sums = attention(Path(name))
            stored = {"flags": flags, "output": rounded(expected)}
            difference = load(Path(name), "reference") - expected
            if "--lse" in flags:
                stored["log_sum_exp"] = rounded(log_sums)
                own = load(Path(name), "reference_log_sum_exp")
                worst_log_sum = max((own - log_sums).abs().max().item(),
                                    worst_log_sum)
        error = (difference.norm(dim=2) / expected.norm(dim=2)).max().item()
        if not (error < 1e-4 and worst_log_sum < 2e-5):
            sys.exit(f"the reference is off by {error:.2g}, and its "
                     f"log-sum-exp by {worst_log_sum:.2g}, for {flags}")
        worst = max(worst, error)
        if flags in STORED:
            lines.append(json.dumps(stored))
    Path(output).write_text("[\n" + ",\n".join(lines) + "\n]\n")
    print(f"PyTorch {torch.__version__}: {len(STORED + CHECKED)} cases, "
          f"worst relative error of a row {worst:.2g}, "
          f"worst error of a log-sum-exp {worst_log_sum:.2g}")


if __name__ == "__main__":
    main()
