"""Fetch a small Llama or BERT model from Hugging Face and write it as GGUF, for llama.cpp's server.

Usage: to_gguf.py MODEL_NAME OUT.gguf
llama.cpp's own converter does the same, but needs PyTorch and is not part of its binary packages.
"""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy the bfloat16 that the weights are stored in)
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import safe_open

Json = dict[str, Any]


def read(folder: Path, name: str) -> Json:
    loaded: Json = json.loads((folder / name).read_text(encoding="utf-8"))
    return loaded


def vocabulary(tokenizer: Json) -> tuple[list[str], list[gguf.TokenType]]:
    ids = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    tokens = sorted(ids, key=ids.get)
    return tokens, [gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens]


def describe_llama(out: gguf.GGUFWriter, config: Json, folder: Path) -> None:
    out.add_head_count_kv(config["num_key_value_heads"])
    out.add_layer_norm_rms_eps(config["rms_norm_eps"])
    out.add_rope_freq_base(config["rope_theta"])
    out.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    tokenizer = read(folder, "tokenizer.json")
    tokens, types = vocabulary(tokenizer)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokens)
    out.add_token_types(types)
    out.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in tokenizer["model"]["merges"]])
    out.add_bos_token_id(config["bos_token_id"])
    out.add_eos_token_id(config["eos_token_id"])
    out.add_add_bos_token(False)
    out.add_chat_template(read(folder, "tokenizer_config.json")["chat_template"])


def describe_bert(out: gguf.GGUFWriter, config: Json, folder: Path) -> None:
    out.add_layer_norm_eps(config["layer_norm_eps"])
    out.add_causal_attention(False)
    out.add_pooling_type(gguf.PoolingType.MEAN)
    out.add_token_type_count(config["type_vocab_size"])
    tokens, types = vocabulary(read(folder, "tokenizer.json"))
    out.add_tokenizer_model("bert")
    out.add_unk_token_id(tokens.index("[UNK]"))
    out.add_bos_token_id(tokens.index("[CLS]"))
    out.add_sep_token_id(tokens.index("[SEP]"))
    out.add_pad_token_id(tokens.index("[PAD]"))
    # WordPiece marks the pieces that continue a word; llama.cpp marks those that start one.
    out.add_token_list(
        [
            token if kind == gguf.TokenType.CONTROL else token[2:] if token.startswith("##") else "\u2581" + token
            for token, kind in zip(tokens, types, strict=True)
        ]
    )
    out.add_token_types(types)


def interleaved(weight: Any, heads: int) -> Any:
    """Reorder each head's rows from two halves to pairs, which is how llama.cpp rotates them."""
    half = weight.shape[0] // heads // 2
    order = np.arange(weight.shape[0]).reshape(heads, 2, half).transpose(0, 2, 1).ravel()
    return weight[order]


def convert(folder: Path, path: str) -> None:
    config = read(folder, "config.json")
    architecture, describe = {
        "llama": (gguf.MODEL_ARCH.LLAMA, describe_llama),
        "bert": (gguf.MODEL_ARCH.BERT, describe_bert),
    }[config["model_type"]]
    out = gguf.GGUFWriter(path, gguf.MODEL_ARCH_NAMES[architecture])
    out.add_block_count(config["num_hidden_layers"])
    out.add_context_length(config["max_position_embeddings"])
    out.add_embedding_length(config["hidden_size"])
    out.add_feed_forward_length(config["intermediate_size"])
    out.add_head_count(config["num_attention_heads"])
    describe(out, config, folder)
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    with safe_open(folder / "model.safetensors", "np") as weights:
        for source in weights.keys():  # noqa: SIM118  (not a dict)
            if source.startswith("pooler.") or source.endswith("position_ids"):
                continue
            name, weight = names.get_name(source, (".weight", ".bias")), weights.get_tensor(source)
            if name is None:
                sys.exit(f"no GGUF name for the tensor {source}")
            if source.endswith("q_proj.weight"):
                weight = interleaved(weight, config["num_attention_heads"])
            elif source.endswith("k_proj.weight"):
                weight = interleaved(weight, config["num_key_value_heads"])
            exact = weight.ndim == 1 or name.startswith(("position_embd", "token_types"))
            out.add_tensor(name, weight.astype(np.float32 if exact else np.float16))
    out.write_header_to_file()
    out.write_kv_data_to_file()
    out.write_tensors_to_file()
    out.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        wanted = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
        snapshot_download(sys.argv[1], local_dir=scratch, allow_patterns=wanted)
        convert(Path(scratch), sys.argv[2])
