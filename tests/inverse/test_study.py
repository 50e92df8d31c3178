"""Back-analysis of a user's own function."""

from dataclasses import replace

import numpy as np
import pytest

from damwright import ConvergenceError, InputError
from damwright.inverse.study import Problem, StudySettings, back_analyse

TIMES = np.linspace(0, 2, 8)
LINE = np.column_stack([np.ones(8), TIMES])
BOUNDS = {"final": (0.5, 2.0), "rate": (0.3, 3.0)}


def creep(values):
    return values[..., :1] * (1 - np.exp(-values[..., 1:] * TIMES))


def noisy(values, error, seed=0):
    return np.random.default_rng(seed).normal(values, error)


def study(problem, *methods, journal=None, **settings):
    return back_analyse(problem, StudySettings(methods=list(methods), **{"workers": 1} | settings), journal)


def intervals(findings, method="posterior"):
    return np.array(list(findings.summary["methods"][method]["intervals"].values()))


@pytest.mark.parametrize("bounds", [(0.1, 6.0), (-5.0, 6.0)])
def test_linear_model_has_the_textbook_posterior(bounds):
    observed = noisy(LINE @ [2, 3], 0.3)
    problem = Problem(LINE.__matmul__, {"a": bounds, "b": bounds}, observed, 0.3, cheap=lambda rows: rows @ LINE.T)
    found = study(problem, "least-squares", "posterior")
    covariance = 0.09 * np.linalg.inv(LINE.T @ LINE)
    best, deviations = np.linalg.lstsq(LINE, observed)[0], np.sqrt(covariance.diagonal())
    exact = best[:, None] + np.outer(deviations, [-1.96, 1.96])
    assert intervals(found, "least-squares") == pytest.approx(exact, rel=1e-6)
    assert intervals(found) == pytest.approx(exact, abs=0.15 * deviations.min())
    correlation = found.summary["methods"]["posterior"]["correlations"]["a"]["b"]
    assert correlation == pytest.approx(covariance[0, 1] / deviations.prod(), abs=0.02)
    assert found.summary["unresolved"] == []


def test_a_parameter_that_nothing_depends_on_keeps_its_uniform_prior():
    problem = Problem(lambda values: values[:1], {"seen": (0, 2), "unseen": (1, 11)}, [1.0], 0.01, cheap=True)
    found = study(problem, "posterior")
    assert found.summary["unresolved"] == ["unseen"]
    assert np.quantile(found.tables["posterior"].unseen, [0.025, 0.5, 0.975]) == pytest.approx(
        [1.25, 6, 10.75], abs=0.3
    )


def test_the_next_reading_is_the_one_that_separates_the_parameters():
    problem = Problem(
        lambda v: [v[0] + v[1], 2 * v[0] + 2 * v[1], v[0] - v[1], 0.01 * v[0]],
        {"a": (0, 2), "b": (0, 2)},
        [2.0],
        0.01,
        cheap=True,
        labels=["sum", "double", "difference", "faint"],
    )
    summary = study(problem, "least-squares").summary
    assert summary["unresolved"] == ["a", "b"]
    assert summary["next_gauges"][0]["reading"] == "difference"


@pytest.mark.parametrize("cheap", [True, False])
def test_two_answers_that_fit_alike_are_both_found(cheap):
    problem = Problem(
        lambda p: [p[0] ** 2, 2 * p[0] ** 2, p[1]], {"a": (-1, 1), "b": (0, 1)}, [0.25, 0.5, 0.5], 0.01, cheap
    )
    found = study(problem, "posterior")
    assert found.summary["unresolved"] == ["a"]
    assert (found.tables["posterior"].a > 0).mean() == pytest.approx(0.5, abs=0.1)
    assert abs(found.parameters["a"]) == pytest.approx(0.5, abs=0.01)


def test_an_outlier_is_named_and_a_quick_function_may_fail():
    observed = creep(np.array([1.2, 1.4])) * [1, 1, 1, -1, 1, 1, 1, 1]
    found = study(Problem(lambda p: creep(p) if p[0] < 1.9 else 1 / 0, BOUNDS, observed, 0, True), "least-squares")
    assert found.summary["suspect_gauges"] == ["output 3"]
    assert found.summary["failed_runs"]


def test_a_truth_beyond_the_bounds_is_reported_by_every_method():
    problem = Problem(creep, BOUNDS, creep(np.array([2.6, 1.0])), 0.01, cheap=creep)
    found = study(problem, "least-squares", "posterior", "rbf", "bp")
    methods = found.summary["methods"]
    assert methods["least-squares"]["at_bound"] == methods["posterior"]["at_bound"] == ["final"]
    assert methods["rbf"]["outside_training"]
    assert methods["bp"]["outside_training"]
    assert found.summary["error_factor"] > 3


def test_networks_trained_with_noise_are_not_thrown_by_it():
    truth = np.array([1.2, 1.4])
    problem = Problem(creep, BOUNDS, noisy(creep(truth), 0.01), 0.01, cheap=creep)
    for method, entry in study(problem, "rbf", "bp").summary["methods"].items():
        assert list(entry["parameters"].values()) == pytest.approx(truth, rel=0.06), method
        assert not entry["outside_training"]


def test_surrogate_gives_the_exact_models_posterior_in_few_runs():
    problem = Problem(creep, BOUNDS, noisy(creep(np.array([1.2, 1.4])), 0.005), 0.005)
    costly, exact = study(problem, "posterior"), study(replace(problem, cheap=creep), "posterior")
    assert costly.summary["runs"] <= 37
    assert intervals(costly) == pytest.approx(intervals(exact), abs=0.1 * np.ptp(intervals(exact), axis=1).min())
    fit = costly.tables["fit"]
    assert fit.computed.to_numpy() == pytest.approx(creep(np.array(list(costly.parameters.values()))), abs=1e-10)


def test_failed_runs_are_listed_and_left_out():
    def fragile(values):
        if values[0] > 1.8:
            raise ArithmeticError("it fell down")
        return creep(values)

    found = study(
        Problem(fragile, BOUNDS, creep(np.array([1.0, 1.4])), 0.005), "least-squares", "rbf", "morris", "sobol"
    )
    failed = found.summary["failed_runs"]
    assert len(failed) > 3
    assert all(run["parameters"]["final"] > 1.8 and "fell down" in run["cause"] for run in failed)
    assert found.tables["samples"].final.max() <= 1.8
    assert list(found.parameters.values()) == pytest.approx([1.0, 1.4], rel=0.01)


def test_a_function_that_always_fails_says_why():
    with pytest.raises(ConvergenceError, match="ZeroDivisionError"):
        study(Problem(lambda values: 1 / 0, BOUNDS, [1.0], 0.1), "sensitivity", "morris")


@pytest.mark.parametrize(("cheap", "settings"), [(creep, {"max_steps": 50}), (False, {"max_runs": 8})])
def test_a_study_cut_short_is_not_converged(cheap, settings):
    with pytest.raises(ConvergenceError, match=r"Raise back_analysis\.max_") as caught:
        study(Problem(creep, BOUNDS, creep(np.array([1.2, 1.4])), 0.005, cheap), "posterior", **settings)
    assert not caught.value.findings.summary["converged"]


def test_a_journal_cut_short_is_resumed(tmp_path):
    problem, journal = Problem(creep, BOUNDS, creep(np.array([1.2, 1.4])), 0.005), tmp_path / "runs.jsonl"
    first = study(problem, "least-squares", journal=journal)
    journal.write_text("\n".join(journal.read_text().splitlines()[:8])[:-20])
    again = study(problem, "least-squares", journal=journal)
    assert again.summary["resumed_runs"] == 6
    assert again.parameters == first.parameters
    with pytest.raises(InputError, match="another function"):
        study(replace(problem, function=lambda values: 2 * creep(values)), "least-squares", journal=journal)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"bounds": {"a": (2, 1)}}, "reversed"),
        ({"observed": []}, "readings cannot be used"),
        ({"error": [0.1, 0.2]}, "errors cannot be used"),
        ({"observed": np.ones(9)}, "returns 8 values for 9 readings"),
    ],
)
def test_bad_problems_are_refused(changes, cause):
    with pytest.raises(InputError, match=cause):
        study(replace(Problem(creep, BOUNDS, np.ones(8), 0.1, cheap=True), **changes), "least-squares")
