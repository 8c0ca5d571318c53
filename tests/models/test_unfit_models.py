"""Models that would load, and give poor vectors in silence."""

import json

import pytest

from kith.errors import BadInputError
from kith.models.prepare import download

MODULES = [{"type": f"sentence_transformers.models.{name}"} for name in ("Transformer", "Pooling", "Dense")]


@pytest.fixture(scope="module")
def export(tmp_path_factory):
    return download("Xenova/all-MiniLM-L6-v2", tmp_path_factory.mktemp("export"))


@pytest.fixture
def model(export, tmp_path, monkeypatch):
    """A real ONNX export, in a folder whose settings a test may rewrite."""
    monkeypatch.setenv("KITH_CACHE", str(tmp_path / "cache"))
    (folder := tmp_path / "model").mkdir()
    (folder / "model.onnx").hardlink_to(export / "onnx/model.onnx")
    (folder / "tokenizer.json").hardlink_to(export / "tokenizer.json")
    (folder / "config.json").write_bytes((export / "config.json").read_bytes())
    return folder


def test_an_export_without_its_dense_layer_is_refused(node, model):
    (model / "modules.json").write_text(json.dumps(MODULES))
    with pytest.raises(BadInputError, match="dense layer"):
        node.add_store("s", model=str(model))


@pytest.mark.parametrize("architecture", ["XLMRobertaForSequenceClassification", "BertForTokenClassification"])
def test_a_classifier_is_refused(node, model, architecture):
    config = json.loads((model / "config.json").read_text())
    (model / "config.json").write_text(json.dumps(config | {"architectures": [architecture]}))
    with pytest.raises(BadInputError, match="makes no vectors"):
        node.add_store("s", model=str(model))


def test_a_store_whose_model_folder_has_gone_is_still_indexed_and_written(node, model):
    node.add_store("default", model=str(model))
    node.put("/a.md", "green tea")
    model.rename(model.with_name("elsewhere"))
    assert "keyword alone" in node.index().notices[0]
    assert node.list_stores().stores[0].embedded == 1
    assert node.put("/b.md", "black coffee").version == 1
