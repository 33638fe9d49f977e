#include "repro/intake/spellings.hpp"

#include <array>

#include "repro/intake/tokens.hpp"

namespace pa {

using enum ValueKind;

bool NameSpelling::has_name(std::string_view key) const {
  return is_among(key, names) || is_among(key, terse_names);
}

bool is_spelling_of(std::string_view key, std::string_view names) {
  constexpr std::array prefixes{"",        "n",      "num",    "max",   "cache",
                                "kvcache", "cached", "paged",  "local", "tplocal",
                                "attn",    "decode", "actual", "mean",  "avg"};
  constexpr std::array suffixes{"", "s", "perrank", "pergpu", "local"};
  for (const std::string_view prefix : prefixes) {
    for (const std::string_view suffix : suffixes) {
      // What is left must be too long to be there by chance.
      const size_t added = prefix.size() + suffix.size();
      if ((added > 0 && key.size() < added + 4) || !key.starts_with(prefix) ||
          !key.ends_with(suffix))
        continue;
      if (is_among(key.substr(prefix.size(), key.size() - added), names)) return true;
    }
  }
  return false;
}

// clang-format off
std::span<const NameSpelling> name_spellings() {
  static constexpr auto table = std::to_array<NameSpelling>({
    {"bs", number, "bs bsz batch batchsize nseq numseqs numsequences numreqs numrequests", "b"},
    {"bs", number, "maxnumseqs maxbatchsize", {}, Firmness::loose},
    {"ctx", number,
     "ctx nctx ctxlen ctxlength context contextlen contextlength kvlen kvlength kvseq "
     "kvseqlen kvsequencelength kvcachelen kvcachelength seqkv seqk seqlenk seqlenkv seqlenkvcache "
     "maxseqlenk maxseqlenkv klen skv cachelen cacheseqlen", "sk lk"},
    {"ctx", number, "maxseqlen maxcontextlen maxkvlen meansk", {}, Firmness::loose},
    {"sequence-length", number, "seq seqlen seqlength sequencelength", "s", Firmness::loose},
    {"kv-lengths", number, "seqlens ctxlens contextlens kvlens kvseqlens cacheseqlens seqlenskv"},
    {"qlen", number,
     "qlen qlength qolen querylen querylength qseqlen seqq seqlenq maxseqlenq maxseqlenqo maxqlen "
     "maxquerylen sqo decodeqlen qlenperreq", "sq lq"},
    {"query-lengths", number, "qlens qolens querylens qseqlens"},
    {"total-qo", number, "totalqo totalq"},

    {"heads", number, "heads nhead nheads numhead numheads headnum qkvheads hqhkv hqhk", "h nh"},
    {"num-q-heads", number,
     "qheads qoheads queryheads numqheads numqoheads numqueryheads numheadsq nheadq nheadsq headsq "
     "headq qheadnum numattentionheads attentionheads hq qh hqo numqo numqhead numqohead", "nq"},
    {"num-kv-heads", number,
     "kvheads numkvheads numkvhead nkvheads numheadsk numheadskv nheadk nheadkv nheadsk nheadskv "
     "headsk headskv headk kvheadnum numkeyvalueheads numkheads hkv kvh numkv nkvhead numgqagroups "
     "numquerygroups", "hk nkv"},
    {"gqa", number,
     "gqa gqaratio gqagroup gqagroupsize gqafactor headratio headgroupratio headgroupsize "
     "querygroupsize numqueriesperkv"},
    {"head-size", number,
     "headsize headdim headdimension hdim headdimqk headdimq qkheaddim hdimq hdimqk qheaddim kheaddim dhead hd", "d dqk"},
    {"v-head-size", number, "vheadsize vheaddim headdimv headdimvo headsizev hdimv", "dv dvo"},
    {"latent-size", number, "kvlorarank headdimckv latentdim"},
    {"rope-size", number, "qkropeheaddim headdimkpe ropedim"},

    {"block-size", number,
     "blocksize pagesize pageblocksize kvblocksize kvpagesize pagedkvblocksize tokensperblock blksz "
     "blk", "page block"},
    {"num-blocks", number, "numblocks numpages"},
    {"page-ids", number, "blockid blockids pageid pageids"},
    {"kv-splits", number, "kvsplits numkvsplits numsplits splitperbatch"},

    {"dtype", type, "dtype qdtype qtype querydtype querytype dtypeq qdatatype q query"},
    {"kv-dtype", type,
     "kvdtype kvtype kvcachedtype kvcachetype cachedtype dtypekv kvdatatype kdtype kvcache kv"},
    {"types", type, "qkv qkvdtype qandkv indtype inputdtype prec precision"},
    {"", type, "outdtype outputdtype odtype weightdtype weights weight quantization scaledtype output"},
    {"", number, "maxnumblocks maxnumpages threadblocksize quantblocksize indexheads"},

    {"window", number, "window windowsize slidingwindow slidingwindowsize"},
    {"window-left", number, "windowleft windowsizeleft"},
    {"soft-cap", number, "softcap logitssoftcap logitsoftcap logitcap"},
    {"softmax-scale", number, "softmaxscale smscale"},
    {"causal", truth, "causal iscausal", "mask"},
    {"alibi", truth, "alibi usealibi"},
    {"sinks", truth, "sinks sink usesinks usesink hassink"},
    {"lse", truth, "lse returnlse"},
    {"mla", truth, "mla usemla"},
    {"persistent", truth, "persistent", "ps"},
    {"kv-layout", word, {}, "kvlayout layout"},
    {"arch", chip, "arch chip gpu gpuarch gpuarchs device target gfx"},
  });
  return table;
}

std::span<const NounSpelling> noun_spellings() {
  static constexpr auto table = std::to_array<NounSpelling>({
    {"bs", number, "sequence sequences seqs"},
    {"ctx", number, "ctx context contextlength kvtokens tokencontext tokensofcontext"},
    {"qlen", number, "querytokens querytoken"},
    {"num-q-heads", number, "heads qheads qhead qoheads queryheads queryhead attentionheads"},
    {"num-kv-heads", number, "kvheads kvhead keyvalueheads"},
    {"gqa", number, "headsperkvhead qheadsperkvhead queryheadsperkvhead"},
    {"block-size", number, "tokensperpage tokensperblock tokenpages tokenblocks"},
    {"dtype", type, "q query queries"},
    {"kv-dtype", type, "kv kvcache cache"},
    {"types", type, "qkv qandkv"},
    {"", type,
     "weights weight model checkpoint moe gemm reference ref accumulation accumulator output scale "
     "scales"},
  });
  return table;
}

// With no script named, AITER's tests are meant.
std::span<const ShortFlag> short_flags() {
  static constexpr auto table = std::to_array<ShortFlag>({
    {"test_batch_prefill", "-c", "causal", truth},
    {"test_batch_prefill", "-l", "soft-cap", number},
    {"test_batch_prefill", "-p", "block-size", number},
    {"test_batch_prefill", "-q", "num-q-heads", number},
    {"test_batch_prefill", "-k", "num-kv-heads", number},
    {"test_mla_prefill", "-n", "heads", number},
    {"test_mla_prefill", "-qkh", "head-size", number},
    {"test_mla_prefill", "-vh", "v-head-size", number},
    {"test_mla", "-n", "heads-and-qlen", number},
    {"test_mla", "--nhead", "heads-and-qlen", number},
    {"test_mla", "-k", "latent-size", number},
    {"test_mla", "-qr", "rope-size", number},
    {"test_mla", "-splits", "kv-splits", number},
    {"tile_example_fmha", "-s", "qlen-and-ctx", number},
    {"tile_example_fmha", "-mask", "causal", truth},
    {"test_pa", "-q", "qlen", number},
    {"test_", "-c", "ctx", number},
    {"test_", "-n", "heads", number},
    {"", "-d", "dtype", type},
    {"", "-kvd", "kv-dtype", type},
  });
  return table;
}

std::span<const Keyword> keywords() {
  static constexpr auto table = std::to_array<Keyword>({
    {"mla testmlapy testmlapersistentpy mladecodefwd", "mla", "yes"},
    {"testmlapersistentpy testpapspy", "persistent", "yes"},
    {"causal", "causal", "yes"},
    {"noncausal nocausal nomask", "causal", "no"},
    {"lse returnlse", "lse", "yes"},
    {"nolse", "lse", "no"},
    {"fp8kv fp8kvcache kvfp8", "kv-dtype", "fp8"},
    {"bf16kv bf16kvcache kvbf16", "kv-dtype", "bf16"},
    {"fp8fp8", "types", "fp8"},
  });
  return table;
}

std::span<const Ambiguity> ambiguities() {
  static constexpr auto table = std::to_array<Ambiguity>({
    {"mtp", "qlen - 1, qlen or qlen + 10, by who writes it", "qlen"},
    {"q kv", "a length or a count of heads", ""},
    {"group groupsize", "the GQA, a count of groups, or values that share a scale", ""},
    {"tp tpsize tensorparallelsize", "that the heads are shared out, which only --model does", ""},
  });
  return table;
}
// clang-format on

}  // namespace pa
