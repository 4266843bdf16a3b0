"""Find a model's files, in a folder or on the Hugging Face Hub."""

import mmap
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from esir.errors import EsirError, InputError, require_extra
from esir.formats.files import expand_home

# The 8-bit export comes first: it is a quarter of the size and twice as fast.
GRAPHS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_SETTINGS = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
)
_LOCATION_KEY = b"\n\x08location"  # how a tensor that is kept in another file begins to name it
_NO_GRAPH = "has no ONNX export (onnx/model.onnx or model.onnx). Choose a model that has one, or export this one."


def model_files(name: str) -> tuple[Path, Path]:
    """The folder that holds a model's settings, and its ONNX graph. A cached model costs no request."""
    folder = expand_home(name)
    if not folder.is_absolute():
        return _from_hub(name)
    if not folder.is_dir():
        raise InputError(f"there is no model folder at {name}.")
    for graph in GRAPHS:
        if (folder / graph).is_file():
            return folder, folder / graph
    raise InputError(f"the folder {name} {_NO_GRAPH}")


def _from_hub(name: str) -> tuple[Path, Path]:
    hub = require_extra("huggingface_hub", "dense")
    repository, _, pinned = name.partition("@")
    revision = pinned or None
    cached: list[tuple[Path, Path]] = []
    try:
        paths = {graph: hub.try_to_load_from_cache(repository, graph, revision=revision) for graph in GRAPHS}
        located = [_located(path, graph) for graph, path in paths.items() if isinstance(path, str)]
        cached = [(folder, graph) for folder, graph in located if (folder / "tokenizer.json").exists()]
        for files in cached:
            if _receipt(hub, *files).exists():
                return files
        offered = hub.list_repo_files(repository, revision=revision)
        graphs = [graph for graph in GRAPHS if graph in offered]
        if graphs:
            files = _located(hub.hf_hub_download(repository, graphs[0], revision=revision), graphs[0])
            for file in (*filter(offered.__contains__, _SETTINGS), *_external_weights(files[1], graphs[0], offered)):
                hub.hf_hub_download(repository, file, revision=revision)
            with suppress(OSError):  # without a receipt, the next load only asks again
                _receipt(hub, *files).parent.mkdir(parents=True, exist_ok=True)
                _receipt(hub, *files).touch()
            return files
    except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
        if cached:
            return cached[0]
        raise _refusal(name, error) from error
    raise InputError(f"the model {name} {_NO_GRAPH}")


def graph_mentions(graph: Path, text: bytes) -> bool:
    """Whether an ONNX file holds these bytes. Names are stored as they are, so this needs no protobuf parser."""
    with graph.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return content.find(text) >= 0


def _external_weights(graph: Path, name: str, offered: list[str]) -> list[str]:
    """The repository's files that the graph keeps weights in. It names them relative to its own folder."""
    if not graph_mentions(graph, _LOCATION_KEY):
        return []
    folder = name.removesuffix(graph.name)
    beside = (file for file in offered if file.startswith(folder))
    return [file for file in beside if graph_mentions(graph, file.removeprefix(folder).encode())]


def _receipt(hub: ModuleType, folder: Path, graph: Path) -> Path:
    """An empty file that says all was fetched. Other tools share the cache, and may have fetched only a part."""
    return Path(hub.constants.HF_ASSETS_CACHE, "esir", f"{folder.name}-{graph.name}.complete")


def _located(path: str, graph: str) -> tuple[Path, Path]:
    return Path(path).parents[graph.count("/")], Path(path)


def _refusal(name: str, error: Exception) -> EsirError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, ValueError) or status in (401, 403, 404):
        return InputError(f"{name!r} is neither a folder nor a model that you can read on the Hugging Face Hub.")
    return EsirError(
        f"could not download the model {name} ({one_line(error)}). Try again, or name a folder that holds it."
    )


def one_line(error: Exception) -> str:
    """A library's error, short enough to quote in a message."""
    return " ".join(str(error).split())[:300] or type(error).__name__
