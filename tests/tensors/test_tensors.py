"""Real tensors, beside torchmetrics. `.ci/run torch` installs both."""

import os
import subprocess
import sys

import numpy as np
import pytest
from pytest import approx

import briskmetrics as bm

if not os.environ.get("BRISKMETRICS_REQUIRE_TORCH"):
    pytest.importorskip("torchmetrics")

import torch
from torchmetrics import classification


def drawn(*shape, classes, ignored=-100):
    generator = torch.Generator().manual_seed(0)
    truth = torch.randint(classes, shape, generator=generator)
    logits = torch.randn(*shape, classes, generator=generator) + 2 * torch.eye(classes)[truth]
    return truth.masked_fill(torch.rand(shape, generator=generator) < 0.2, ignored), logits


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("shape", [(400,), (40, 10)])
def test_a_validation_loop(shape, dtype):
    truth, logits = drawn(*shape, classes=30)
    logits = logits.to(dtype).requires_grad_()
    metrics = ["accuracy", "f1_macro", "log_loss"] + ["top_k_accuracy@5"] * (dtype == torch.float32)
    ours = bm.Evaluator(metrics, classes=30, ignore_index=-100, from_logits=True)
    for targets, scores in zip(truth.split(16), logits.split(16), strict=True):
        ours.update(targets, y_score=scores)
    flat, options = (
        (logits.detach().double().reshape(-1, 30), truth.ravel()),
        {"ignore_index": -100},
    )
    theirs = [
        classification.MulticlassAccuracy(30, average="micro", **options)(*flat),
        classification.MulticlassF1Score(30, **options)(*flat),
        torch.nn.functional.cross_entropy(*flat),
        classification.MulticlassAccuracy(30, top_k=5, average="micro", **options)(*flat),
    ]
    found = list(ours.compute().to_dict().values())
    assert found == approx([float(value) for value in theirs[: len(metrics)]], rel=1e-6)
    assert found[2] == approx(float(theirs[2]), rel=1e-13)


def test_segmentation_masks():
    truth, logits = drawn(3, 24, 25, classes=6, ignored=255)
    logits = logits.permute(0, 3, 1, 2).contiguous()
    theirs = float(classification.MulticlassJaccardIndex(6, ignore_index=255)(logits, truth))
    by_scores = bm.Evaluator("miou", classes=6, ignore_index=255, class_axis=1)
    by_labels = bm.Evaluator("miou", classes=6, ignore_index=255)
    assert by_scores.update(truth.byte(), y_score=logits).compute()["miou"] == approx(theirs)
    assert by_labels.update(truth, logits.argmax(1)).compute()["miou"] == approx(theirs)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float8_e4m3fn, torch.float64])
def test_functions_take_any_float_with_or_without_gradients(dtype):
    truth, scores = torch.tensor([0, 1, 1, 0]), torch.tensor([0.25, 0.5, 0.125, 0.0]).to(dtype)
    for given in (scores, torch.nn.Parameter(scores)):
        assert bm.roc_auc_score(truth, given) == 0.75
        assert bm.mean_absolute_error(truth, given, sample_weight=given) == approx(0.421875 / 0.875)
        assert bm.dice(truth.reshape(1, 2, 2), given.double().reshape(1, 2, 2) > 0) == 0.8
        assert bm.confidence_interval("mae", truth, given).value == 1.625 / 4


def test_columns_of_a_table_drop_their_nulls():
    table = {"y": torch.tensor([1, 2, 3]), "p": torch.tensor([1, np.nan, 5], requires_grad=True)}
    assert bm.evaluate(table, "mae", y_true="y", y_pred="p", drop_nulls=True)["mae"] == 1


def test_a_tensor_on_a_device_is_copied_to_the_host():
    # The lazy backend is a device that every build has, with memory that NumPy cannot see.
    from torch._lazy import ts_backend

    ts_backend.init()
    scores = torch.tensor([0.25, 0.5, 0.125, 0.0], device="lazy")
    with pytest.raises(TypeError, match="lazy"):
        np.asarray(scores)
    assert (
        bm.roc_auc_score([0, 1, 1, 0], scores)
        == bm.roc_auc_score([0, 1, 1, 0], scores.bfloat16())
        == 0.75
    )


@pytest.mark.parametrize("make", [torch.Tensor.to_sparse, lambda tensor: tensor.to("meta")])
def test_a_tensor_without_dense_data_is_refused(make):
    with pytest.raises(TypeError, match="y_pred must be a dense tensor"):
        bm.mean_squared_error([1, 2], make(torch.ones(2)))


RANKS = """
import sys, torch.distributed as dist, briskmetrics as bm
rank = int(sys.argv[1])
dist.init_process_group("gloo", init_method=sys.argv[2], rank=rank, world_size=2)
evaluator = bm.Evaluator("accuracy", classes=3).update([rank, 2], y_score=[[1, 0, 0], [0, 0, 1]])
parts = [None] * dist.get_world_size()
dist.all_gather_object(parts, evaluator)
for part in parts[1:]:
    parts[0].merge(part)
print(parts[0].compute().to_dict())
dist.destroy_process_group()
"""


def test_merging_across_ranks(tmp_path):
    store, loopback = (tmp_path / "store").as_uri(), os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    ranks = [
        subprocess.Popen(
            [sys.executable, "-c", RANKS, rank, store],
            stdout=subprocess.PIPE,
            env=loopback,
            text=True,
        )
        for rank in "01"
    ]
    assert [rank.communicate(timeout=300)[0] for rank in ranks] == ["{'accuracy': 0.75}\n"] * 2


def test_torch_is_never_imported_first():
    program = """
import sys, numpy, briskmetrics as bm
evaluator = bm.Evaluator("log_loss", classes=2, from_logits=True)
evaluator.update([[0]], y_score=numpy.ones((1, 1, 2))).compute()
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)
