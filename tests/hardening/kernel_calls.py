"""A valid call of each entry point of the extension, and ways to spoil one."""

import contextlib
import math
import random
import types

import numpy as np

from briskmetrics import _core

TERMS = ["squared", "absolute", "log_loss", "truth", "hinge", "probability", "symmetric_percentage"]
PEARSON = [("truth", "spread"), ("prediction", "spread"), ("product", "cospread")]
WAPE = [("absolute", "sum"), ("absolute_truth", "sum")]
LIST_TERMS = ["precision", "ndcg", "average_precision_hits", "textbook_average_precision"]
LIST_TERMS += ["ndcg_exponential", "hit", "r_precision", "bpref"]
SIZES = [0, 1, 2, 3, 513, 2000, 2**30 + 1, 2**31, 2**32 - 1, 2**32, 2**62, 2**64 - 1, 2**64, -1]
REALS = [0.0, -1.0, 0.5, 5e-324, 1e308, -1e308, 2.0**32, math.nan, math.inf, -math.inf]
DTYPES = ["?", "i1", "u1", "i2", "i4", "u4", "i8", "u8", "f2", "f4", "f8", ">f8", "c16", "U2", "O"]


def _terms(method):
    return lambda terms, *arguments: getattr(_core.Terms(*terms), method)(*arguments)


def _design(method):
    return lambda design, *arguments: getattr(_core.Design(*design), method)(*arguments)


def _trec(method):
    call = getattr(_core.TrecTable, method)
    if method.startswith("from_"):
        return lambda *arguments: call(*arguments).graded()
    return lambda *tables: call(*(_core.TrecTable.from_text(*each) for each in tables))


def _score_bins(method):
    def call(first, *arguments):
        if method == "from_arrays":
            return _core.ScoreBins.from_arrays(first).bounds(True)
        bins = _core.ScoreBins.of(first, None)
        if method == "of":
            return _core.ScoreBins.of(first, bins).to_arrays()
        found = getattr(bins, method)(*[bins] * (method == "merged"), *arguments)
        return found.to_arrays() if isinstance(found, _core.ScoreBins) else found

    return call


def entry(name):
    if name.startswith("ScoreBins."):
        return _score_bins(name.removeprefix("ScoreBins."))
    if name.startswith("TrecTable."):
        return _trec(name.removeprefix("TrecTable."))
    if name.startswith("Design."):
        return _design(name.removeprefix("Design."))
    return _terms(name[6:]) if name.startswith("Terms.") else getattr(_core, name)


def valid_calls(rows, seed=0):
    rng, pick = np.random.default_rng(seed), random.Random(seed).choice
    labels, codes, scores = np.arange(rows) % 2, rng.integers(0, 3, rows), rng.random(rows)
    cells, matrix = rng.integers(0, 2, (rows, 3)), rng.dirichlet([1, 1, 1], rows)
    weights, slots = pick([None, scores + 1]), pick([None, (codes, 3), (codes, 600)])
    lists = pick([(cells, None), (np.tile([0, 2], rows), 2 * np.arange(rows + 1))])
    pooled = ((labels, (1, pick([0, None]))), scores, weights, None)
    point = pick([(), (None,), (("sensitivity", 0.9),), (("precision", 0.5),)])
    scored, options = (*pooled[:3], slots), (pick([True, False]), False, pick([None, 0.5]), *point)
    # With many slots, a kernel may ask for the number of labels.
    design, size = ([rows - 1, 1], 7, 0, 3), 3 if slots and slots[1] > 3 else pick([None, 3])
    terms = ([(pick(TERMS), pick(["sum", "max", "spread"]))], 0.5)
    terms = pick([terms, terms, (PEARSON, 0.0), (WAPE, 0.0)])
    of_classes = ["log_loss", "logit_loss", "brier", "hinge", "top_k", "top_k_of_logits", "nothing"]
    class_term = (pick(of_classes), 1e-3)
    positions = pick([None, [[1.0, 1.0, 1e6, 1e6]] * (slots[1] if slots else 1)])
    standings = positions and [[1.0, 1e6, 0.5, 0.0]] * len(positions)
    per_row, paired = pick([True, False]), (pick([codes, scores]), pick([labels, matrix[:, 0]]))
    wide = rng.random((rows, pick([3, 7, 20]))).astype(pick(["f2", "f4", "f8"]), pick("CF"))
    items, pairs = np.tile([0, 2], rows), 2 * np.arange(rows + 1)
    measure = pick(LIST_TERMS), pick([2.0, math.inf]), pick([None, 2.0])
    grades = None if lists[1] is None else pick([None, items + 0.5])
    queries = pick([(codes, 3), (np.array([0, 1, rows]), None)])
    trec = b"q 0 a 1\nr 0 a 2\n" * rows, 0, (4, 2, 3), per_row
    table = np.c_[np.sort(codes), labels, codes, 1 + cells[:, 0]]
    distance = pick(["euclidean", "manhattan", "cosine"])
    # Silhouettes take time in proportion to the square of the rows.
    few, clusters = min(rows, 150), (labels[:150], 2)
    sparse = (scores[:few], np.arange(few)[::-1], np.arange(few + 1))
    return {
        "contingency": ((codes, size), (labels, None), slots, pick([None, codes + 1])),
        "davies_bouldin": (wide, (labels, 2)),
        "dispersions": (wide, (labels, 2)),
        "expected_information": (table, (3, 2, 3)),
        "information": (table, (3, 2, 3)),
        "pair_counts": (table * [0, 1, 1, 1], (2, 3)),
        "pair_counts_by_slot": (table, (3, 2, 3)),
        "silhouettes_of_distances": (rng.random((few - 1, few)), clusters, 1),
        "silhouettes_of_points": (wide[:few], clusters, distance),
        "silhouettes_of_sparse": (sparse, clusters, pick([distance, "precomputed"])),
        "Terms.sums": (terms, labels, scores, pick([None, (1, 0)]), weights, slots, per_row),
        "Design.counts": (design,),
        "Design.sums": (design, matrix.T.copy()),
        "Design.cells": (design, cells[:, :2].astype("u4").ravel(), weights, 2),
        "area_influence": (pooled, np.arange(rows), [0, rows]),
        "unit_cells": (np.arange(rows, dtype="u4"), slots, 4),
        "unit_hashes": (pick([None, codes]), 5, rows, 7),
        "Design.quantiles": (design, np.arange(rows, dtype="u4"), None, 0.5),
        "Design.areas": (design, pooled, np.arange(rows), options),
        "ScoreBins.of": (scored,),
        "ScoreBins.bin_count": (pooled,),
        "ScoreBins.bounds": (scored, per_row),
        "ScoreBins.from_arrays": (_core.ScoreBins.of(scored, None).to_arrays(),),
        "ScoreBins.merged": (pooled, np.zeros(1, int), 1),
        "ScoreBins.pooled": (scored,),
        "ScoreBins.swapped": (pooled,),
        "ScoreBins.taken": (scored, np.zeros(2, int)),
        "ScoreBins.to_arrays": (pooled,),
        "areas": (scored, options, positions),
        "best_threshold": (pooled, pick(["top_left", "youden", "f1", "mcc"])),
        "calibration_sums": (labels, scores, (1, 0), weights, slots, 5),
        "check_values": (matrix, pick(["finite", "probability"])),
        "class_counts": (codes, labels, size, weights, slots),
        "class_score_sums": (
            class_term,
            codes,
            matrix,
            pick([None, (0, [0, 1, 2])]),
            weights,
            slots,
        ),
        "confusion": (codes, labels, size, weights, slots),
        "curve": (pooled, pick(["all", "turns", "rises"]), per_row, pick([True, False])),
        "factorize_numbers": (pick([codes, scores]),),
        "factorize_records": (codes.astype("U2"),),
        "factorize_strings": (["a", "é" * 20, ""],),
        "factorize_texts": (codes.astype("u1"), np.arange(rows + 1)),
        "first_two_labels": (labels,),
        "flatten_lists": ([pick([[1, 2], ["a"]]), (), []] * 30, per_row),
        "gain_sums": ((2.0, per_row, pick([True, False])), cells, matrix, weights, slots),
        "kappa_cuts": ((None, scores, weights, None), codes, [0.0, 1.0, 2.0]),
        "kendall": (*paired, weights, slots),
        "label_ranking_sums": (pick(["coverage", "loss"]), lists, matrix, weights, slots),
        "label_totals": (codes, size, weights, slots),
        "is_plain_ascii": (b"a,b\n" * rows,),
        "plain_columns": (b'0.25,"b"\n' * rows, rows, 44, 2, [(0, "numbers"), (1, "coded")]),
        "line_starts": (b"a,b\n" * rows,),
        "list_sums": (measure, lists, grades, lists, slots, per_row),
        "check_grades": ([measure], codes),
        "query_scores": ([measure] * 2, codes, pick([labels, scores]), *queries),
        "query_weights": (codes + 0.5, codes, 3),
        "run_bounds": (codes,),
        "split_dicts": ([{1: 2.0}, {}, {"a": 1}] * 30,),
        "textbook_score": (per_row, [1, 2], pick([[2, 3], [*range(40)], ["a"]]), pick([3, 30])),
        "top_columns": (wide, pick([1, 30]), pick([None, (items, pairs)])),
        "TrecTable.from_columns": ((codes, [*"abc"]), (labels, [1, "1"]), 1.0 * codes, per_row),
        "TrecTable.from_dicts": ([("q", {"a": 1, 2: 0.0}), (3, {})], per_row),
        "TrecTable.from_text": trec,
        "TrecTable.first_repeat": (trec,),
        "TrecTable.graded": (trec,),
        "TrecTable.queries": (trec,),
        "TrecTable.ranked": (trec, trec),
        "looked_up": (np.arange(3, dtype=pick(["u1", "u2", "u4"])), codes),
        "multilabel_counts": (lists, lists, 3, weights, slots),
        "multilabel_row_counts": (lists, lists, 3),
        "numbers_from_list": ([pick([1, 0.5, True])] * 3,),
        "placements": (scored,),
        "quantile": ((None, scores, weights, slots), 0.5),
        "quantile_calibration_sums": (scored, pick([1, 5, 100]), standings),
        "spearman": (*paired, weights, slots),
        "top_class": (wide, pick(["finite", "logit", "probability"])),
        "trapezoid": (scores, scores),
    }


def spoiled_array(array, draw):
    def with_one(values, choices):
        values.flat[draw.choice([0, -1, draw.randrange(values.size)])] = draw.choice(choices)
        return values

    def unaligned():
        records = np.zeros(array.shape, [("pad", "u1"), ("value", array.dtype)])
        records["value"] = array
        return records["value"]

    half = len(array) // 2
    return draw.choice([
        lambda: array[:0], lambda: array[:1], lambda: array[1:], lambda: array[::-1],
        lambda: np.concatenate([array, array]), lambda: array.T, lambda: array[..., None],
        lambda: array[..., None][..., :0].reshape(len(array), 0), lambda: array.ravel()[0, ...],
        lambda: np.stack([array.ravel()[: len(array)]] * 2, axis=1), lambda: np.zeros_like(array),
        lambda: np.broadcast_to(array[:1], array.shape), lambda: np.asfortranarray(array),
        lambda: array.astype(draw.choice(DTYPES)), lambda: -array.astype("f8"), unaligned,
        lambda: with_one(array.astype("f8"), REALS), lambda: with_one(array.astype("f8"), REALS),
        lambda: with_one(array.astype("i8"), [-1, 3, 600, 2**31, 2**32, 2**63 - 1, -(2**63)]),
        lambda: np.full(array.shape, draw.choice(REALS)),
        lambda: types.SimpleNamespace(chunks=(array[:half], array[:0], array[half:].astype("f4"))),
        lambda: types.SimpleNamespace(chunks=draw.choice([(), (array, array[..., None]), (1,)])),
    ])()  # fmt: skip


def spoiled(value, draw):
    """`value` with one of its parts, at any depth, made wrong."""
    if isinstance(value, tuple | list) and value and draw.random() < 0.93:
        parts, at = list(value), draw.randrange(len(value))
        parts[at] = spoiled(parts[at], draw)
        return type(value)(parts)
    if isinstance(value, np.ndarray) and value.size and value.ndim:
        with contextlib.suppress(ValueError, TypeError, OverflowError):  # It does not convert.
            return spoiled_array(value, draw)
    if isinstance(value, bool):
        return not value
    if isinstance(value, int | float):
        return draw.choice(SIZES if isinstance(value, int) else REALS)
    if isinstance(value, list):
        return draw.choice([[], value[:1], value * 2])
    return draw.choice([None, "", "\ud800", 0, 2**31, np.zeros(3), (np.zeros(3, int), 0)])


def emptied(value):
    """`value` without rows in any of its arrays."""
    if isinstance(value, tuple):
        return tuple(map(emptied, value))
    return value[:0] if isinstance(value, np.ndarray) else value


def fuzz(name, rounds):
    """Prints the calls that end in anything but a result or an ordinary exception."""
    function = entry(name)
    for seed in range(rounds):
        draw = random.Random(seed)
        if seed % 20 == 0:
            valid = valid_calls([2, 40, 700, 9000][seed // 20 % 4], seed)[name]
            function(*valid)
        arguments = emptied(valid) if seed % 20 == 1 else valid
        for _ in range(draw.choice([1, 1, 2, 3]) - (seed % 20 == 1)):
            at = draw.randrange(len(arguments))
            arguments = (*arguments[:at], spoiled(arguments[at], draw), *arguments[at + 1 :])
        try:
            function(*arguments)
        except _core.Fault, ValueError, TypeError, OverflowError, AttributeError:
            pass
        except BaseException as error:
            print(name, seed, repr(error))
