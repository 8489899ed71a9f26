import io

import numpy as np
import pandas as pd
import pytest

import mdr_spark
from mdr_spark import UserError
from mdr_spark.engines.folder import Folder
from mdr_spark.mdr import plan
from mdr_spark.results.scan_verdicts import interaction_verdict, significance_verdict

EVERYTHING = {"order": "1-3", "repeats": 2, "permutations": 20, "top": 15, "quiet": True}


@pytest.fixture(scope="module")
def bed(tmp_path_factory):
    prefix = tmp_path_factory.mktemp("cohort") / "cohort"
    planted = mdr_spark.simulate(out=prefix, samples=900, snps=40, case_fraction=0.25, missing_rate=0.02, quiet=True)
    return f"{prefix}.bed", planted


@pytest.fixture(scope="module")
def reference(bed):
    return mdr_spark.scan(bed[0], engine="local", threads=1, **EVERYTHING)


def assert_same_tables(actual, expected):
    for name in expected.table_names:
        pd.testing.assert_frame_equal(actual.table(name), expected.table(name), check_exact=True)


def test_a_planted_pair_is_found_and_called_an_interaction(bed, reference):
    best = reference.best_models.query("n_factors == 2").iloc[0]
    assert (best.factors, best.cvc, best.repeats_won) == (bed[1], 10, 2)
    assert interaction_verdict(reference.models.query("n_factors == 2").iloc[0]).startswith("more than its main")
    assert "beyond chance, led by" in significance_verdict(reference)
    assert (len(reference.folds), len(reference.permutations)) == (3 * 2 * 10, 3 * 20)


def test_cells_add_up_to_each_models_confusion_matrix(reference):
    sums = reference.cells.query("risk == 'high'").groupby(["n_factors", "model_rank"])[["cases", "controls"]].sum()
    assert sums.to_numpy().tolist() == reference.models[["tp", "fp"]].to_numpy().tolist()


def test_threads_tiles_and_memory_change_nothing(bed, reference, monkeypatch):
    monkeypatch.setattr(plan, "TASK_SECONDS", (1e-3, 1e-3))
    monkeypatch.setattr(plan, "_SETUP_SHARE", 10)
    assert_same_tables(mdr_spark.scan(bed[0], engine="local", threads=3, memory=256, **EVERYTHING), reference)


@pytest.mark.parametrize(
    ("snps", "options"), [(2000, {"order": "1-2"}), (2000, {"order": 2, "rank": "gain"}), (250, {"order": 3})]
)
def test_calls_are_read_in_long_runs_since_each_read_is_a_request_to_an_object_store(
    tmp_path, monkeypatch, snps, options
):
    reads, open_input = [], Folder.open_input

    class Watched(io.FileIO):
        def readinto(self, buffer):
            reads.append(len(buffer))
            return super().readinto(buffer)

    def watch_calls(folder, name):
        return Watched(f"{folder.uri}/{name}") if name.startswith("calls/") else open_input(folder, name)

    monkeypatch.setattr(Folder, "open_input", watch_calls)
    mdr_spark.simulate(out=tmp_path / "wide", samples=200, snps=snps, quiet=True)
    mdr_spark.scan(f"{tmp_path}/wide.bed", engine="local", top=1, folds=2, quiet=True, **options)
    assert np.mean(reads) > 16 * min(reads)  # the shortest is a finalist's single factor


@pytest.mark.spark
@pytest.mark.parametrize("task_seconds", [plan.TASK_SECONDS, (1e-2, 1e-2)])
@pytest.mark.smoke
def test_spark_gives_the_tables_of_the_thread_engine(spark, bed, reference, monkeypatch, task_seconds):
    monkeypatch.setattr(plan, "TASK_SECONDS", task_seconds)
    on_spark = mdr_spark.scan(bed[0], **EVERYTHING)
    assert on_spark.run["engine"] == "spark"
    assert_same_tables(on_spark, reference)


def test_a_best_model_outside_the_top_list_is_stored_after_it(bed):
    for seed in range(20):
        found = mdr_spark.scan(bed[0], order=1, top=1, folds=2, seed=seed, engine="local", quiet=True)
        if len(found.models) > 1:
            break
    assert found.models.in_top_list.tolist() == [True, False]
    assert found.best_models.iloc[0].factors == found.models.iloc[1].factors
    assert set(found.cells.model_rank) == {1, 2}


def test_a_required_factor_of_many_levels_names_every_cell():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {"a": rng.integers(0, 3, 400), "site": rng.choice(list("vwxyz"), 400), "sex": ["f", "m"] * 200}
    )
    table["sick"] = (table.site.isin(["w", "z"]) ^ (table.sex == "m")).astype(int)
    found = mdr_spark.scan(table, require="site", order="1-2", top=1, engine="local", quiet=True)
    assert found.best_models.factors.tolist() == [["site"], ["site", "sex"]]
    high = found.cells.query("n_factors == 2 and risk == 'high'").levels.str.join("").tolist()
    assert high == ["vm", "wf", "xm", "ym", "zf"]


def test_a_dry_run_counts_the_work_and_writes_nothing(bed, tmp_path):
    estimate = mdr_spark.scan(bed[0], order="2-3", dry_run=True, out=tmp_path / "out", engine="local", quiet=True)
    assert estimate.combinations == {2: 780, 3: 9880}
    assert 0 < estimate.core_hours < 0.01
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("options", [{}, {"min_maf": 0.01}])
def test_a_search_that_could_not_finish_is_refused_with_the_ways_out(tmp_path, options):
    mdr_spark.simulate(out=tmp_path / "wide", samples=40, snps=20_000, quiet=True)
    with pytest.raises(UserError, match=r"Order 5 has .* core-hours.*--beam"):
        mdr_spark.scan(tmp_path / "wide.bed", order=5, engine="local", quiet=True, **options)


def test_a_beam_is_marked_as_not_exhaustive(bed):
    found = mdr_spark.scan(bed[0], order="2-4", beam=5, top=3, engine="local", quiet=True)
    assert found.best_models.exhaustive.tolist() == [True, False, False]
    assert set(bed[1]) < set(found.best_models.factors[2])


def test_no_allowed_combination_is_an_error():
    table = pd.DataFrame({"a": [0, 1] * 20, "b": [0, 0, 1, 1] * 10, "sick": [0] * 20 + [1] * 20})
    with pytest.raises(UserError, match="only 2 factors"):
        mdr_spark.scan(table, order=3, engine="local", quiet=True)
