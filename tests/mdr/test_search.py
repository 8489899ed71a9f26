"""The kernels against brute force."""

import os
import platform
import subprocess
import sys
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mdr_spark.mdr import arrangement, plan
from mdr_spark.mdr.analysis import analyse_in_memory
from mdr_spark.mdr.labelling import Labeller
from mdr_spark.mdr.lanes import LaneSpace
from mdr_spark.mdr.study import study_of_codes
from mdr_spark.settings.scan import METHODS, SearchSettings
from tests.mdr.oracle import MISSING, Oracle


def cohort(seed, n_factors, n_samples, missing=0.0, case_share=0.3):
    """Random calls, with a constant factor and a copied one to make ties."""
    rng = np.random.default_rng(seed)
    codes = rng.binomial(2, rng.uniform(0.05, 0.95, (n_factors, 1)), (n_factors, n_samples)).astype(np.uint8)
    codes[rng.integers(n_factors)] = rng.integers(3)
    codes[rng.integers(n_factors)] = codes[rng.integers(n_factors)]
    codes[rng.random(codes.shape) < missing * rng.integers(0, 2, (n_factors, 1))] = MISSING
    status = (rng.permutation(n_samples) < max(4, case_share * n_samples)).astype(np.int8)
    return codes, status


def assert_matches_oracle(codes, status, wanted=lambda model: True, columns=None, **options):
    search = SearchSettings(**{"folds": 3, "top": 7, **options})
    study = study_of_codes(codes, status, **(columns or {}))
    labeller = Labeller(study, search)
    _, weights, folds, n_folds = labeller(0)
    oracle = Oracle(codes, status, search.method, weights, search.rank == "gain")
    for order, found in analyse_in_memory(study, codes, search).items():
        models = [model for model in combinations(range(len(codes)), order) if wanted(model)]
        statistics = found.measures["gain" if oracle.gain else "score"].tolist()
        top = list(zip(map(tuple, found.models.tolist()), statistics, strict=True))[: found.n_top]
        assert top == oracle.ranked(models)[: search.top]
        winners = [oracle.ranked(models, folds != fold)[0][0] for fold in range(n_folds)]
        assert list(map(tuple, found.folds.winners[0].tolist())) == winners
        np.testing.assert_equal(tuple(found.best[:4]), oracle.cross_validate(winners, folds))
        for number, statistic in enumerate(found.null, start=search.repeats):
            labels, weights, *_ = labeller(number)
            assert statistic == Oracle(codes, labels, search.method, weights, oracle.gain).ranked(models)[0][1]


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(
    seed=st.integers(0, 10**6),
    n_factors=st.integers(5, 8),
    n_samples=st.sampled_from([16, 63, 64, 65, 190, 384]),
    missing=st.sampled_from([0, 0.05, 0.6, 1]),
    case_share=st.sampled_from([0.1, 0.5, 0.7]),
    method=st.sampled_from(METHODS),
    rank=st.sampled_from(["accuracy", "gain"]),
    order=st.integers(1, 5),
)
def test_any_small_cohort_matches_brute_force(seed, n_factors, n_samples, missing, case_share, method, rank, order):
    codes, status = cohort(seed, n_factors, n_samples, missing, case_share)
    assert_matches_oracle(codes, status, order=order, method=method, rank=rank, permutations=1)


@pytest.mark.parametrize("n_factors", [512, 513, 514])
def test_pairs_match_around_the_edge_of_a_block(n_factors):
    codes, status = cohort(n_factors, n_factors, 200, missing=0.02)
    in_set = np.isin(np.arange(n_factors), [0, 77, n_factors - 1])
    assert_matches_oracle(codes, status, lambda model: in_set[list(model)].any(), {"in_set": in_set}, top=2000)


def test_every_pair_of_a_wide_panel_is_scored_exactly_once(monkeypatch):
    monkeypatch.setattr(plan, "TASK_SECONDS", (1e-4, 1e-4))
    monkeypatch.setattr(plan, "_SETUP_SHARE", 10)
    codes, status = cohort(1, 1100, 300)
    found = analyse_in_memory(study_of_codes(codes, status), codes, SearchSettings(top=300))[2]
    weights = np.where(status == 1, (status == 0).sum(), -status.sum())
    hot = [(codes == code).astype(float) for code in range(3)]
    excess = sum(np.maximum((a * weights) @ b.T, 0) for a in hot for b in hot)
    pairs = np.column_stack(np.triu_indices(len(codes), 1))
    expected = pairs[np.argsort(-excess[pairs[:, 0], pairs[:, 1]], kind="stable")[:300]]
    np.testing.assert_array_equal(found.models[:300], expected)


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize(("n_factors", "order"), [(35, 3), (9, 4), (8, 6)])
def test_both_kinds_of_lane_match_in_small_tiles(monkeypatch, width, n_factors, order):
    monkeypatch.setattr(LaneSpace, "for_order", lambda n, order: LaneSpace(n, width, order - width))
    monkeypatch.setattr(plan, "TASK_SECONDS", (1e-5, 1e-5))
    monkeypatch.setattr(plan, "_SETUP_SHARE", 100)
    assert_matches_oracle(*cohort(order, n_factors, 60, missing=0.05), order=order, folds=2, top=40)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("n_samples", [32_767 + 8_000, 32_768 + 8_000, 150_000])
def test_counts_do_not_overflow_in_large_classes(method, n_samples):
    codes, _ = cohort(3, 4, n_samples, missing=0.01)
    status = (np.random.default_rng(0).permutation(n_samples) < 8_000).astype(np.int8)
    codes[0, (status == 1) & (codes[1] == 1)] = 2
    assert_matches_oracle(codes, status, method=method, folds=2, order=2 if n_samples > 10**5 else 3)


def test_one_cell_can_hold_more_controls_of_one_fold_than_sixteen_bits_count():
    rng = np.random.default_rng(0)
    codes = np.tile(rng.choice(3, 340_000, p=[0.51, 0.48, 0.01]).astype(np.uint8), (4, 1))
    codes[rng.random(codes.shape) < 0.01] = 2
    status = (rng.random(codes.shape[1]) < 0.05).astype(np.int8)
    assert ((codes == 1).all(axis=0) & (status == 0)).sum() > 2.2 * 2**16
    assert_matches_oracle(codes, status, folds=2, order=2, permutations=1)


def test_the_screen_keeps_winners_whose_coverage_is_low():
    codes, status = cohort(10, 40, 400)
    codes[np.random.default_rng(0).random(codes.shape) < np.linspace(0, 0.7, 40)[:, None]] = MISSING
    for method in METHODS:
        assert_matches_oracle(codes, status, order=2, method=method, top=30, permutations=3)


def test_pieces_of_any_length_add_up(monkeypatch):
    monkeypatch.setattr(arrangement, "PIECE_ROWS", 64)
    assert_matches_oracle(*cohort(4, 6, 63 * 12, missing=0.1, case_share=0.5), order="1-3")


@pytest.mark.parametrize("rank", ["accuracy", "gain"])
@pytest.mark.parametrize("method", METHODS)
def test_required_factors_are_in_every_combination(method, rank):
    codes, status = cohort(5, 7, 300, missing=0.05)
    codes[2] = np.random.default_rng(0).choice([*range(16), MISSING], 300)
    columns = {"required": np.array([2, 5]), "required_codes": codes[[2, 5]]}
    assert_matches_oracle(codes, status, lambda m: {2, 5} <= set(m), columns, order="2-5", method=method, rank=rank)


@pytest.mark.parametrize("rank", ["accuracy", "gain"])
def test_covariates_weigh_the_samples_in_folds_and_permutations(rank):
    codes, status = cohort(6, 7, 500, missing=0.05)
    covariates = np.random.default_rng(0).normal(status[:, None], 1.5, (500, 2))
    assert_matches_oracle(codes, status, columns={"covariates": covariates}, order="1-3", permutations=2, rank=rank)


def test_sets_and_distances_choose_the_combinations():
    codes, status = cohort(7, 12, 200)
    a, b = np.isin(np.arange(12), [1, 4, 9]), np.isin(np.arange(12), [0, 4, 5, 10, 11])
    columns = {"in_set": a, "in_against": b, "chromosome": np.arange(12) // 6, "position": np.arange(12) % 6 * 100}

    def wanted(model):
        pairs = list(combinations(model, 2))
        near = any(x // 6 == y // 6 and y - x < 2 for x, y in pairs)
        return (a | b)[list(model)].all() and not near and any((a[x] and b[y]) or (a[y] and b[x]) for x, y in pairs)

    assert_matches_oracle(codes, status, wanted, columns, order="2-3", min_distance=200, top=100)


def test_given_combinations_are_the_only_ones_scored():
    given_models = np.array([[0, 3, -1], [1, 2, 5], [2, 4, -1], [0, 1, 4]])
    models = {(0, 3), (2, 4), (1, 2, 5), (0, 1, 4)}
    assert_matches_oracle(*cohort(8, 6, 150, 0.1), models.__contains__, {"combinations": given_models}, permutations=2)


@pytest.mark.parametrize("rank", ["accuracy", "gain"])
def test_each_fold_and_permutation_extends_its_own_beam(rank):
    codes, status = cohort(9, 10, 200, missing=0.05)
    search = SearchSettings(order=4, beam=3, folds=3, top=5, permutations=2, rank=rank)
    study = study_of_codes(codes, status)
    labeller, found = Labeller(study, search), analyse_in_memory(study, codes, search)[4]

    def beam_search(labels, rows=None):
        oracle, models = Oracle(codes, labels, gain=rank == "gain"), list(combinations(range(10), 2))
        for _ in range(2):
            stems = [model for model, _ in oracle.ranked(models, rows)[:3]]
            models = {tuple(sorted({*stem, added})) for stem in stems for added in range(10) if added not in stem}
        return oracle.ranked(models, rows)

    assert found.models[:5].tolist() == [list(model) for model, _ in beam_search(status)[:5]]
    winners = [list(beam_search(status, labeller(0).folds != fold)[0][0]) for fold in range(3)]
    assert found.folds.winners[0].tolist() == winners
    assert found.null.tolist() == [beam_search(labeller(number).status)[0][1] for number in (1, 2)]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="names x86 CPUs")
@pytest.mark.parametrize(
    ("cpu", "features"),
    [("haswell", "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt"), pytest.param("x86-64", "", marks=pytest.mark.slow)],
)
def test_the_kernel_matches_without_avx512(cpu, features, tmp_path):
    environment = {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features, "NUMBA_CACHE_DIR": str(tmp_path)}
    script = (
        "from tests.mdr.test_search import *\n"
        "from mdr_spark.vectors import cpu_has\n"
        "assert not cpu_has('avx512f')\n"
        "for method in METHODS: assert_matches_oracle(*cohort(1, 7, 2500, 0.05), order='1-4', method=method)"
    )
    subprocess.run([sys.executable, "-c", script], env=os.environ | environment, check=True)
