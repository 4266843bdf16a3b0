"""Find a model's files, in a folder or on the Hugging Face Hub."""

from pathlib import Path

from esir.errors import EsirError, InputError, require_extra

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
_NO_GRAPH = "has no ONNX export (onnx/model.onnx or model.onnx). Choose a model that has one, or export this one."


def model_files(name: str) -> tuple[Path, Path]:
    """The folder that holds a model's settings, and its ONNX graph. A cached model costs no request."""
    folder = Path(name)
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
    try:
        for graph in GRAPHS:
            if isinstance(cached := hub.try_to_load_from_cache(repository, graph, revision=revision), str):
                return _located(cached, graph)
        offered = hub.list_repo_files(repository, revision=revision)
        graphs = [graph for graph in GRAPHS if graph in offered]
        if graphs:
            # The graph comes last, so that finding it in the cache means that all the rest is there.
            wanted = [file for file in (*_SETTINGS, f"{graphs[0]}_data", graphs[0]) if file in offered]
            paths = [hub.hf_hub_download(repository, file, revision=revision) for file in wanted]
            return _located(paths[-1], graphs[0])
    except Exception as error:  # the hub's client passes on the errors of whichever HTTP library it uses
        raise _refusal(name, error) from error
    raise InputError(f"the model {name} {_NO_GRAPH}")


def _located(path: str, graph: str) -> tuple[Path, Path]:
    return Path(path).parents[graph.count("/")], Path(path)


def _refusal(name: str, error: Exception) -> EsirError:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if isinstance(error, ValueError) or status in (401, 403, 404):
        return InputError(f"{name!r} is neither a folder nor a model that you can read on the Hugging Face Hub.")
    cause = " ".join(str(error).split())[:200] or type(error).__name__
    return EsirError(f"could not download the model {name} ({cause}). Try again, or name a folder that holds it.")
