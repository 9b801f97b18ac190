"""The goals of a validation loop. All but the first need the extra `bench-torch`."""

import numpy as np
import pytest

import briskmetrics as bm

from .race import race

ROWS, CLASSES, BATCH = 25_600, 1000, 256
IMAGES, SIDE, REGIONS, VOID = 4, 512, 21, 255


@pytest.fixture(scope="module")
def batches():
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(0, CLASSES, ROWS), rng.standard_normal((ROWS, CLASSES), np.float32)
    logits[np.arange(ROWS), truth] += 3
    return list(zip(truth.reshape(-1, BATCH), logits.reshape(-1, BATCH, CLASSES), strict=True))


@pytest.fixture
def torch(monkeypatch):
    torch = pytest.importorskip("torch")
    # torcheval 0.0.7 decorates a few helpers with TorchScript, which PyTorch no longer has.
    monkeypatch.setattr(torch.jit, "script", lambda function: function, raising=False)
    return torch


def our_loop(metrics, batches, argument="y_score", **options):
    def loop():
        evaluator = bm.Evaluator(metrics, **options)
        for truth, output in batches:
            evaluator.update(truth, **{argument: output})
        return list(evaluator.compute().values())

    return loop


def their_loop(make_metrics, batches):
    def loop():
        metrics = make_metrics()
        for truth, output in batches:
            for each in metrics:
                each.update(output, truth)
        return [float(each.compute()) for each in metrics]

    return loop


def test_accuracy_from_logits(batches, verdicts):
    def by_numpy():
        return [
            sum(np.count_nonzero(logits.argmax(1) == truth) for truth, logits in batches) / ROWS
        ]

    ours = our_loop("accuracy", batches, classes=CLASSES, ignore_index=-100, from_logits=True)
    work = f"accuracy, {ROWS:,} × {CLASSES:,} logits in batches of {BATCH}"
    verdicts.append(race(work, ours, {"NumPy argmax": by_numpy}, 1 / 1.4))


def test_top_1_top_5_and_log_loss(torch, batches, verdicts):
    from torcheval.metrics import Mean, MulticlassAccuracy
    from torchmetrics import MeanMetric, classification

    class Loss:
        """Neither library has a log loss of logits, so their users average PyTorch's."""

        def __init__(self, mean):
            self.mean, self.compute = mean, mean.compute

        def update(self, logits, truth):
            self.mean.update(torch.nn.functional.cross_entropy(logits, truth))

    def of_torchmetrics():
        options = {"average": "micro", "validate_args": False}
        tops = [classification.MulticlassAccuracy(CLASSES, k, **options) for k in (1, 5)]
        return [*tops, Loss(MeanMetric())]

    def of_torcheval():
        return [MulticlassAccuracy(), MulticlassAccuracy(k=5), Loss(Mean())]

    tensors = [tuple(map(torch.from_numpy, batch)) for batch in batches]
    metrics = ["accuracy", "top_k_accuracy@5", "log_loss"]
    ours = our_loop(metrics, tensors, classes=CLASSES, ignore_index=-100, from_logits=True)
    peers = {"torcheval": of_torcheval, "torchmetrics": of_torchmetrics}
    loops = {name: their_loop(make, tensors) for name, make in peers.items()}
    verdicts.append(race("top-1, top-5 and log loss of the same", ours, loops, 3, 1e-5))


@pytest.mark.parametrize("void", [None, VOID])
@pytest.mark.parametrize("argument", ["y_pred", "y_score"])
def test_mean_iou(torch, argument, void, verdicts):
    from torcheval.metrics import MulticlassConfusionMatrix
    from torchmetrics.classification import MulticlassJaccardIndex

    class ByConfusion(MulticlassConfusionMatrix):
        """torcheval has no IoU, takes flat rows, and ignores none."""

        def update(self, output, truth):
            labels = output.argmax(1) if output.ndim > truth.ndim else output
            kept = slice(None) if void is None else truth != void
            super().update(labels[kept].ravel(), truth[kept].ravel())

        def compute(self):
            pairs = super().compute()
            return (pairs.diag() / (pairs.sum(0) + pairs.sum(1) - pairs.diag())).mean()

    torch.manual_seed(0)
    patches = torch.randint(REGIONS + (void is not None), (3, IMAGES, SIDE // 16, SIDE // 16))
    masks = patches.repeat_interleave(16, 2).repeat_interleave(16, 3)
    logits = torch.randn(3, IMAGES, REGIONS, SIDE, SIDE)
    logits.scatter_(2, masks.clamp(max=REGIONS - 1)[:, :, None], 2.5)
    outputs = logits if argument == "y_score" else logits.argmax(2)
    pairs = list(zip(masks.masked_fill(masks == REGIONS, VOID), outputs, strict=True))
    axis = 1 if argument == "y_score" else None
    ours = our_loop("miou", pairs, argument, classes=REGIONS, ignore_index=void, class_axis=axis)
    peers = {
        "torcheval": lambda: [ByConfusion(REGIONS)],
        "torchmetrics": lambda: [
            MulticlassJaccardIndex(REGIONS, ignore_index=void, validate_args=False)
        ],
    }
    loops = {name: their_loop(make, pairs) for name, make in peers.items()}
    work = f"mIoU, 3 batches of {IMAGES} masks of {SIDE}², from {'logits' if axis else 'labels'}"
    verdicts.append(race(work + ", with void pixels" * bool(void), ours, loops, 3, 1e-5))
