#include "repro/intake/model_file.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include <nlohmann/json.hpp>

#include "repro/case/spelling.hpp"
#include "support/errors.hpp"
#include "support/json.hpp"
#include "support/text.hpp"

namespace pa {
namespace {

// Keys that mean the same, of which the first that is there holds.
constexpr const char* section_keys = "thinker_config text_config llm_config language_config";
constexpr const char* q_head_keys = "num_attention_heads n_head n_heads num_heads";
constexpr const char* kv_head_keys =
    "n_head_kv num_kv_heads n_kv_heads num_key_value_heads multi_query_group_num "
    "num_attention_groups attn_config/kv_n_heads";
constexpr const char* head_size_keys = "head_dim hidden_size_per_head";
constexpr const char* width_keys = "hidden_size n_embd n_embed d_model dim";
constexpr const char* type_keys = "dtype torch_dtype";
constexpr const char* kv_scheme_keys =
    "quantization_config/kv_cache_scheme quantization_config/kv_cache_quant_algo "
    "quantization_config/quantization/kv_cache_quant_algo";

/// What a model's class has unless its file says otherwise. A nested section often does not.
struct ClassDefaults {
  std::string_view model_type;
  const char* values;
};

constexpr auto class_defaults = std::to_array<ClassDefaults>({
    {"gemma3_text",
     R"({"num_attention_heads": 8, "num_key_value_heads": 4, "head_dim": 256,
         "query_pre_attn_scalar": 256, "sliding_window": 4096})"},
    {"gemma2",
     R"({"num_attention_heads": 8, "num_key_value_heads": 4, "head_dim": 256,
         "query_pre_attn_scalar": 256, "sliding_window": 4096, "attn_logit_softcapping": 50})"},
    {"gemma", R"({"num_attention_heads": 16, "num_key_value_heads": 16, "head_dim": 256})"},
    {"bloom", R"({"alibi": true})"},
    {"llama", R"({"num_attention_heads": 32, "hidden_size": 4096})"},
    {"mistral", R"({"num_attention_heads": 32, "num_key_value_heads": 8, "hidden_size": 4096})"},
    {"gpt_oss", R"({"has_sinks": true})"},
});

/// Null when none of `keys` is there with a value.
const Json* find_in(const Json& object, const char* keys) {
  for (const std::string& key : split(keys, " ")) {
    const Json::json_pointer place("/" + key);
    if (object.contains(place) && !object.at(place).is_null()) return &object.at(place);
  }
  return nullptr;
}

/// The language model's section, with the types of the sections around it and its class's defaults.
Json text_section(Json outer) {
  const Json* inner = find_in(outer, section_keys);
  if (inner != nullptr && inner->is_object()) {
    Json section = *inner;
    for (const char* key : {"dtype", "torch_dtype", "quantization_config"}) {
      if (find_in(outer, key) != nullptr) section[key] = outer[key];
    }
    return text_section(std::move(section));
  }
  for (const ClassDefaults& row : class_defaults) {
    if (outer.value("model_type", "") != row.model_type) continue;
    const Json defaults = Json::parse(row.values);
    for (const auto& [key, value] : defaults.items()) {
      if (!outer.contains(key)) outer[key] = value;
    }
  }
  return outer;
}

class Model {
 public:
  Model(Json config, int64_t ranks) : config_(text_section(std::move(config))), ranks_(ranks) {}

  Reading read() {
    const std::optional<int64_t> heads = count(q_head_keys);
    if (!heads) throw UsageError("it has no num_attention_heads, so it is no model's config.json");
    if (*heads % ranks_ != 0)
      throw UsageError("--tp {} does not divide its {} query heads", ranks_, *heads);
    add("num-q-heads", *heads / ranks_);
    if (count("kv_lora_rank")) {
      read_latent();
    } else {
      read_heads(*heads);
    }
    read_types();
    read_window();
    if (const auto cap = real("attn_logit_softcapping")) add("soft-cap", *cap);
    if (is_set("alibi attn_config/alibi")) add("alibi", "yes");
    if (is_set("has_sinks")) add("sinks", "yes");
    return std::move(reading_);
  }

 private:
  template <class Value>
  void add(const char* name, const Value& value) {
    reading_.flags.push_back({name, fmt::format("{}", value)});
  }

  void add_scale(double scale) { add("softmax-scale", fmt::format("{:.6g}", scale)); }

  /// Nothing for one that is not above 0.
  std::optional<double> real(const char* keys) const {
    const Json* value = find_in(config_, keys);
    if (value == nullptr) return std::nullopt;
    if (!value->is_number() || value->get<double>() > INT32_MAX)
      throw UsageError("its {} is {:.40}, which is no size", split(keys, " ")[0],
                       json_line(*value));
    return value->get<double>() > 0 ? std::optional(value->get<double>()) : std::nullopt;
  }

  std::optional<int64_t> count(const char* keys) const {
    const std::optional<double> value = real(keys);
    if (!value) return std::nullopt;
    if (*value != std::floor(*value))
      throw UsageError("its {} is {}, which is no whole number", split(keys, " ")[0], *value);
    return static_cast<int64_t>(*value);
  }

  bool is_set(const char* keys) const {
    const Json* value = find_in(config_, keys);
    return value != nullptr && *value == true;
  }

  void read_heads(int64_t heads) {
    int64_t kv_heads = count(kv_head_keys).value_or(heads);
    if (is_set("multi_query") && !is_set("new_decoder_architecture")) kv_heads = 1;
    // With more ranks than KV heads, each rank has a copy of one.
    if (kv_heads % ranks_ != 0 && ranks_ % kv_heads != 0)
      throw UsageError("--tp {} cannot share out its {} KV heads", ranks_, kv_heads);
    add("num-kv-heads", std::max<int64_t>(kv_heads / ranks_, 1));

    const std::optional<int64_t> size = count(head_size_keys);
    if (!size && !count(width_keys)) throw UsageError("it has neither head_dim nor hidden_size");
    const int64_t head_size = size ? *size : *count(width_keys) / heads;
    add("head-size", head_size);
    if (const auto v_size = count("v_head_dim"); v_size && *v_size != head_size)
      add("v-head-size", *v_size);
    if (const auto scalar = count("query_pre_attn_scalar"); scalar && *scalar != head_size)
      add_scale(1 / std::sqrt(*scalar));
    if (const auto multiplier = real("attention_multiplier")) add_scale(*multiplier);
  }

  /// Decode works on the latent vectors, with the scale of the heads that they stand for.
  void read_latent() {
    const int64_t latent = *count("kv_lora_rank");
    const int64_t rope = count("qk_rope_head_dim").value_or(0);
    add("mla", "yes");
    add("num-kv-heads", 1);
    add("head-size", latent + rope);
    add("v-head-size", latent);
    const std::optional<int64_t> plain = count("qk_nope_head_dim");
    if (!plain) return;
    const double stretch = real("rope_parameters/factor rope_scaling/factor").value_or(1);
    const double weight =
        real("rope_parameters/mscale_all_dim rope_scaling/mscale_all_dim").value_or(0);
    const double yarn = 1 + 0.1 * weight * std::log(std::max(stretch, 1.0));
    add_scale(yarn * yarn / std::sqrt(*plain + rope));
  }

  void read_types() {
    if (const Json* type = find_in(config_, type_keys)) {
      const DType own = parse_enum<DType>(type->get<std::string>());
      if (own == DType::bf16 || own == DType::fp16) {
        add("dtype", name_of(own));
      } else {
        reading_.remarks.push_back(
            fmt::format("the model is saved as {}, and servers run it in 16 bits", name_of(own)));
      }
    }
    const Json* scheme = find_in(config_, kv_scheme_keys);
    if (scheme == nullptr) return;
    const bool is_fp8 = scheme->is_object() ? scheme->value("num_bits", 0) == 8 &&
                                                  scheme->value("type", "") == "float"
                                            : lower(scheme->get<std::string>()) == "fp8";
    if (is_fp8) return add("kv-dtype", "fp8");
    reading_.remarks.push_back(
        fmt::format("passed over the model's KV cache of {:.80}", json_line(*scheme)));
  }

  void read_window() {
    const Json* is_used = find_in(config_, "use_sliding_window");
    if (is_used != nullptr && *is_used == false) return;
    const std::optional<int64_t> window = count("sliding_window");
    const Json* layers = find_in(config_, "layer_types");
    const auto slides = [](const Json& layer) { return layer == "sliding_attention"; };
    if (!window || (layers != nullptr && std::none_of(layers->begin(), layers->end(), slides)))
      return;
    add("window", *window);
    reading_.remarks.emplace_back("for the layers that have no window, if any, give --window 0");
  }

  Json config_;
  int64_t ranks_;
  Reading reading_;
};

}  // namespace

Reading read_model(std::string_view text, int64_t ranks) {
  // Python writes these, and JSON has no such numbers.
  const std::string strict =
      replaced(replaced(std::string(text), "Infinity", "1e30"), ": NaN", ": 0");
  std::array<int64_t, 66> keys{};  // So far, of the object that is open at each depth.
  const auto is_kept = [&](int depth, Json::parse_event_t event, const Json& /*part*/) {
    if (depth > 64) throw UsageError("it is nested too deeply for a model's config.json");
    if (event == Json::parse_event_t::object_start) keys.at(depth + 1) = 0;
    // Only tables of tokens or tensors have more, and each key is compared with all before it.
    return event != Json::parse_event_t::key || ++keys.at(depth) <= 1000;
  };
  try {
    const Json config = Json::parse(strict, is_kept, true, true);
    if (!config.is_object()) throw UsageError("it is no model's config.json");
    return Model(config, ranks).read();
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw UsageError("it is no model's config.json: {:.200}",
                     message.substr(message.find(' ') + 1));
  }
}

}  // namespace pa
