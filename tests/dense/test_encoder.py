"""The encoder, with the real default model and with folders made from its files."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import esir
from esir.dense import DEFAULT_MODEL, Encoder, load_encoder
from esir.dense.files import model_files

TEXTS = ["pineapple fruit", "brick wall", "diesel engine", "The shuttle reached orbit on time. " * 9, "tax"]


@pytest.fixture(scope="module")
def encoder():
    return load_encoder(DEFAULT_MODEL)


@pytest.fixture
def folder(tmp_path):
    """Makes a model folder with the full-precision graph and some settings."""

    def make(settings=None):
        (tmp_path / "1_Pooling").mkdir()
        (tmp_path / "model.onnx").symlink_to(hf_hub_download(DEFAULT_MODEL, "onnx/model.onnx"))
        (tmp_path / "tokenizer.json").symlink_to(hf_hub_download(DEFAULT_MODEL, "tokenizer.json"))
        for name, content in (settings or {}).items():
            (tmp_path / name).unlink(missing_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path

    return make


@pytest.fixture(scope="module")
def token_vectors():
    """The full-precision model, run by hand on one text."""
    session = onnxruntime.InferenceSession(hf_hub_download(DEFAULT_MODEL, "onnx/model.onnx"))
    tokenizer = Tokenizer.from_file(hf_hub_download(DEFAULT_MODEL, "tokenizer.json")).compile()

    def run(text):
        ids = np.array([tokenizer.encode(text, padding=None, truncation=None).ids])
        return session.run(None, {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0})[0][0]

    return run


def unit(vector):
    return vector / np.linalg.norm(vector)


def test_apple_is_near_pineapple_fruit(encoder):
    fruit, *others = encoder.encode(TEXTS) @ encoder.encode_query("apple")
    assert fruit > 0.3
    assert fruit > max(others)


def test_rows_are_float32_units_and_blank_text_is_zero(encoder):
    vectors = encoder.encode(["moss", "", " \n", "žąsis \ud800 🦆 [SEP]", "word " * 200_000])
    assert (vectors.dtype, vectors.shape) == (np.float32, (5, 384))
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), [1, 0, 0, 1, 1], atol=1e-5)
    assert not encoder.encode_query(" ").any()
    assert encoder.encode([]).shape == (0, 384)


def test_a_vector_does_not_depend_on_its_batch(encoder):
    np.testing.assert_array_equal(encoder.encode(TEXTS), [encoder.encode([text])[0] for text in TEXTS])


def test_the_quantised_default_is_near_full_precision(encoder, token_vectors):
    exact = np.array([unit(token_vectors(text).mean(axis=0)) for text in TEXTS])
    assert (encoder.encode(TEXTS) * exact).sum(axis=1).min() > 0.97


@pytest.mark.parametrize(
    ("pooling", "pool"),
    [
        ({}, lambda tokens: tokens.mean(axis=0)),
        ({"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda tokens: tokens[0]),
        ({"pooling_mode_max_tokens": True}, lambda tokens: tokens.max(axis=0)),
        ({"pooling_mode": "lasttoken"}, lambda tokens: tokens[-1]),
    ],
)
def test_batches_are_pooled_as_the_folder_says(folder, token_vectors, pooling, pool):
    vectors = load_encoder(folder({"1_Pooling/config.json": pooling})).encode(TEXTS)
    np.testing.assert_allclose(vectors, [unit(pool(token_vectors(text))) for text in TEXTS], atol=1e-5)


def test_stated_prefixes_and_length_are_honoured(folder, token_vectors):
    prompts = {"prompts": {"query": "query: ", "passage": "passage: "}}
    settings = {"config_sentence_transformers.json": prompts, "sentence_bert_config.json": {"max_seq_length": 6}}
    encoder = load_encoder(folder(settings))
    np.testing.assert_allclose(encoder.encode_query("moss"), unit(token_vectors("query: moss").mean(0)), atol=1e-5)
    cut = unit(token_vectors("passage: moss on").mean(0))
    np.testing.assert_allclose(encoder.encode(["moss on wet stone"])[0], cut, atol=1e-5)


def test_a_folder_is_named_so_that_it_is_found_from_anywhere(folder, monkeypatch):
    path = folder()
    monkeypatch.chdir(path.parent)
    assert load_encoder(path.name).name == str(path.resolve())
    assert load_encoder(path.name) is load_encoder(path)


def test_a_cached_model_loads_with_the_hub_switched_off(encoder):
    code = "from esir.dense import load_encoder; print(load_encoder().dimensions)"
    environment = os.environ | {"HF_HUB_OFFLINE": "1"}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "384\n"


def test_a_cache_that_another_tool_half_filled_is_completed(tmp_path):
    source = Path(hf_hub_download(DEFAULT_MODEL, "onnx/model.onnx")).parents[1]
    repository = tmp_path / "hub" / source.parents[1].name
    shutil.copytree(source.parents[1] / "refs", repository / "refs")
    (repository / "snapshots" / source.name / "onnx").mkdir(parents=True)
    for file in ("onnx/model.onnx", "tokenizer.json"):
        (repository / "snapshots" / source.name / file).symlink_to(hf_hub_download(DEFAULT_MODEL, file))
    code = f"from esir.dense.files import model_files; print(model_files({DEFAULT_MODEL!r})[1].name)"
    environment = os.environ | {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_ASSETS_CACHE": str(tmp_path / "assets")}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True) == "model_quantized.onnx\n"


def test_every_file_of_external_weights_is_fetched(tmp_path, monkeypatch, token_vectors):
    remote, cache = tmp_path / "remote", tmp_path / "cache"
    (remote / "onnx").mkdir(parents=True)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.optimized_model_filepath = str(graph := remote / "onnx/model.onnx")
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "part.1")
    onnxruntime.InferenceSession(hf_hub_download(DEFAULT_MODEL, "onnx/model.onnx"), options)
    graph.write_bytes(graph.read_bytes().replace(b"part.1", b"part.2", 20))
    (remote / "onnx/part.2").hardlink_to(remote / "onnx/part.1")
    (remote / "onnx/model_fp16.onnx_data").write_text("of another graph")
    shutil.copy(hf_hub_download(DEFAULT_MODEL, "tokenizer.json"), remote)
    offered = [path.relative_to(remote).as_posix() for path in remote.rglob("*.*")]

    def download(_repository, file, revision):
        """Lays files out as the hub's client does: links from a snapshot to blobs."""
        link, blob = cache / "snapshots/0" / file, cache / "blobs" / str(offered.index(file))
        for path in (link, blob):
            path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(remote / file, blob)
        link.symlink_to(blob)
        return str(link)

    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda *_, **__: offered)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    monkeypatch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(tmp_path / "assets"))
    vector = Encoder("esir-tests/split-weights").encode(["tax"])[0]
    assert vector == pytest.approx(unit(token_vectors("tax").mean(axis=0)), abs=1e-5)
    assert sorted(path.name for path in (cache / "snapshots/0/onnx").iterdir()) == ["model.onnx", "part.1", "part.2"]


def test_a_downloaded_model_is_found_without_asking_the_hub(encoder, monkeypatch):
    asked = []
    monkeypatch.setattr("huggingface_hub.list_repo_files", lambda *arguments, **_: asked.append(arguments))
    assert model_files(DEFAULT_MODEL)[1].is_file()
    assert asked == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"model.onnx": "not a graph"}, "cannot load .*model.onnx"),
        ({"tokenizer.json": "{"}, "cannot read .*tokenizer.json"),
        ({"modules.json": "{"}, "cannot read .*modules.json"),
        ({"1_Pooling/config.json": [1]}, "not those of a sentence model"),
        ({"1_Pooling/config.json": {"pooling_mode": "median"}}, "pools by 'median'"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "layers after its pooling"),
    ],
)
def test_a_faulty_folder_is_refused_in_one_line(folder, settings, message):
    with pytest.raises(esir.InputError, match=message) as refusal:
        load_encoder(folder(settings))
    assert "\n" not in str(refusal.value)


def test_what_is_no_model_is_refused(tmp_path):
    for name, message in [
        (tmp_path, "no ONNX export"),
        (tmp_path / "absent", "no model folder"),
        ("~no such user", "neither a folder nor"),
        ("not a/hub/name", "neither a folder nor"),
        ("", "a folder or a hub name"),
    ]:
        with pytest.raises(esir.InputError, match=message):
            load_encoder(name)


def test_a_tilde_is_the_home_folder(folder, monkeypatch):
    made = folder()
    monkeypatch.setenv("HOME", str(made.parent))
    assert load_encoder(f"~/{made.name}") is load_encoder(made)
    assert Encoder(f"~/{made.name}").dimensions == 384
    with esir.create(made / "index", dense=f"~/{made.name}") as index:
        assert index.corpus().snapshot.dense_model.name == str(made.resolve())
