"""Turn texts into unit vectors."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from itertools import groupby

import numpy as np

from esir.dense.files import graph_mentions, model_files, one_line
from esir.dense.recipe import Recipe
from esir.errors import InputError, UnsupportedError, require_extra
from esir.formats.files import FilePath, expand_home
from esir.records.counts import Floats
from esir.threads import ForkSafeLock
from esir.weighting import unit

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_BATCH_TOKENS = 512  # larger batches fall out of the processor's cache, and are slower
_CHARACTERS_PER_TOKEN = 40  # far more than any text needs, so cutting there only saves tokenising the rest
_TEXTS_AT_ONCE = 4096
_THREADS = min(os.cpu_count() or 1, 16)
_INPUTS = ("input_ids", "attention_mask", "token_type_ids", "position_ids")
_loading = ForkSafeLock()


class Encoder:
    """A sentence-embedding model. Safe to share between threads. `load_encoder` makes one."""

    def __init__(self, name: str) -> None:
        runtime, tokenizers = require_extra("onnxruntime", "dense"), require_extra("tokenizers", "dense")
        folder, graph = model_files(name)
        self.name = name
        self._recipe = Recipe.read(folder)
        options = runtime.SessionOptions()
        # One thread a batch, and several batches at once, is faster than sharing each product among threads.
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        try:
            tokenizer = tokenizers.Tokenizer.from_file(folder / "tokenizer.json")
            tokenizer.padding, tokenizer.truncation = None, tokenizers.Truncation(max_length=self._recipe.max_tokens)
            self._tokenizer = tokenizer.compile()
        except (OSError, ValueError) as error:
            raise InputError(f"cannot read {folder / 'tokenizer.json'}: {one_line(error)}") from error
        try:
            self._session = runtime.InferenceSession(str(graph), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise InputError(f"cannot load {graph}: {one_line(error)}") from error
        self._inputs = {node.name: node.type for node in self._session.get_inputs()}
        self._output = self._choose_output()
        # Dynamic quantisation scales by the extremes of the whole batch, which would let texts affect each other.
        self._batch_tokens = 0 if graph_mentions(graph, b"DynamicQuantize") else _BATCH_TOKENS
        self.dimensions: int = self._run(self._tokenize(["esir"]), skip=0).shape[1]

    def encode(self, texts: Sequence[str]) -> Floats:
        """One float32 unit row for each document's text, whatever is encoded with it. Blank text gives zeros."""
        listed = [texts] if isinstance(texts, str) else texts
        vectors = np.zeros((len(listed), self.dimensions), np.float32)
        for start in range(0, len(listed), _TEXTS_AT_ONCE):
            part = slice(start, start + _TEXTS_AT_ONCE)
            vectors[part] = self._encode(listed[part], self._recipe.document_prefix)
        return vectors

    def encode_query(self, text: str) -> Floats:
        """The unit vector of a query. Blank text gives the zero vector."""
        vector: Floats = self._encode([text], self._recipe.query_prefix)[0]
        return vector

    def _encode(self, texts: Sequence[str], prefix: str) -> Floats:
        openings = [text.strip()[: self._recipe.max_tokens * _CHARACTERS_PER_TOKEN] for text in texts]
        distinct = list(dict.fromkeys(filter(None, openings)))
        tokens = self._tokenize([prefix + opening for opening in distinct])
        skip = len(self._tokenize([prefix])[0]) - 1 if prefix and not self._recipe.pools_prefix else 0
        vectors = np.zeros((len(distinct) + 1, self.dimensions), np.float32)  # the last row is for blank texts

        def fill(rows: list[int]) -> None:
            vectors[rows] = self._run([tokens[row] for row in rows], skip)

        batches = list(self._batches(tokens))
        if len(batches) == 1:
            fill(batches[0])
        else:
            with ThreadPoolExecutor(_THREADS) as threads:
                list(threads.map(fill, batches))
        row_of = dict(zip(distinct, range(len(distinct)), strict=True))
        return vectors[[row_of.get(opening, -1) for opening in openings]]

    def _tokenize(self, texts: list[str]) -> list[list[int]]:
        # A "[SEP]" that someone typed is text, and a lone surrogate is not UTF-8.
        valid = [text.encode(errors="replace").decode() for text in texts]
        return [encoding.ids for encoding in self._tokenizer.encode_batch(valid, encode_special_tokens=True)]

    def _batches(self, tokens: list[list[int]]) -> Iterator[list[int]]:
        """Rows of equal length, so that nothing is padded."""
        lengths = list(map(len, tokens))
        for length, group in groupby(sorted(range(len(tokens)), key=lengths.__getitem__), lengths.__getitem__):
            if length:
                rows, size = list(group), max(1, self._batch_tokens // length)
                yield from (rows[start : start + size] for start in range(0, len(rows), size))

    def _run(self, tokens: list[list[int]], skip: int) -> Floats:
        ids = np.array(tokens, np.int64)
        values = (ids, np.ones_like(ids), np.zeros_like(ids), np.indices(ids.shape)[1])
        feed = {
            name: value.astype(np.int32 if "int32" in self._inputs[name] else np.int64, copy=False)
            for name, value in zip(_INPUTS, values, strict=True)
            if name in self._inputs
        }
        try:
            output = self._session.run([self._output], feed)[0].astype(np.float32, copy=False)
        except Exception as error:
            raise UnsupportedError(f"the model {self.name} cannot encode text: {one_line(error)}") from error
        return unit(self._recipe.pool(output[:, min(skip, ids.shape[1] - 1) :]) if output.ndim == 3 else output)

    def _choose_output(self) -> str:
        offered: list[str] = [node.name for node in self._session.get_outputs()]
        if "sentence_embedding" in offered and (self._recipe.pools_prefix or self._recipe.later_layers):
            return "sentence_embedding"
        if self._recipe.later_layers:
            raise UnsupportedError(
                f"the model {self.name} has layers after its pooling, and its ONNX graph leaves them out. "
                "Export it with a sentence_embedding output."
            )
        if offered[0] == "logits":
            raise UnsupportedError(f"the model {self.name} gives class scores. Choose a sentence-embedding model.")
        return offered[0]

    def __repr__(self) -> str:
        return f"Encoder({self.name!r}, dimensions={self.dimensions})"


def load_encoder(name: FilePath = DEFAULT_MODEL) -> Encoder:
    """The model in a folder, or of a hub name (`owner/model` or `owner/model@revision`). Loaded once a process."""
    if not isinstance(name, (str, os.PathLike)) or not os.fspath(name).strip():
        raise InputError(f"a model is a folder or a hub name such as {DEFAULT_MODEL}, not {name!r}.")
    given = os.fspath(name)
    path = expand_home(given)
    # An index stores this name, and must find the folder again from anywhere.
    is_folder = not isinstance(name, str) or given.startswith(".") or path.is_absolute() or path.is_dir()
    with _loading:
        return _load(str(path.resolve()) if is_folder else given)


@lru_cache(maxsize=4)
def _load(name: str) -> Encoder:
    return Encoder(name)
