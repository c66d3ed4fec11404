import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from msdasr.assessment.classifier import CS, GAMMAS, SIZES, HierarchicalClassifier, SelectedSVM


@parametrize_with_checks([HierarchicalClassifier(), SelectedSVM()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("sizes", "Cs", "gammas", "shift"),
    [(SIZES, CS[::3], GAMMAS[::3], 0.7), ((5, 15), CS[1::2], GAMMAS[1::2], 0), ((5,), CS[:4], GAMMAS[:4], 2)],
)
def test_search_makes_the_choice_of_grid_search(sizes, Cs, gammas, shift):
    y = np.arange(67) % 3 == 0
    rng = np.random.default_rng(1)
    X = (rng.normal(size=(67, 28)) + shift * np.outer(y, np.arange(28) < 8)) * rng.uniform(0.1, 900, 28)
    grid = {"selectkbest__k": sizes, "svc__C": Cs, "svc__gamma": gammas}
    pipeline = make_pipeline(StandardScaler(), SelectKBest(), SVC())
    peer = GridSearchCV(pipeline, grid, scoring="balanced_accuracy").fit(X[:47], y[:47])
    ours = SelectedSVM(sizes=sizes, Cs=Cs, gammas=gammas).fit(X[:47], y[:47])
    assert ours.settings_ == tuple(peer.best_params_[key] for key in grid)
    assert ours.selected_.tolist() == peer.best_estimator_[1].get_support(indices=True).tolist()
    assert ours.decision_function(X[47:]) == pytest.approx(peer.decision_function(X[47:]), abs=1e-6)


def test_each_svm_selects_for_its_own_task(clouds):
    table = clouds(sizes=(20, 20, 20))
    fitted = HierarchicalClassifier(sizes=(1,)).fit(table.values, table.groups)
    assert fitted.svm_names() == ["neurotypical / patients", "apraxia / dysarthria"]
    assert fitted.svms_[0].selected_.tolist() == [0]
    assert fitted.svms_[1].selected_.tolist() in ([1], [2])


@pytest.mark.parametrize(("groups", "svms"), [("ab", 1), ("abc", 2), ("abcd", 4)])
def test_other_labels(clouds, groups, svms):
    known, new = (clouds([12] * len(groups), groups, width=4, seed=seed) for seed in (0, 1))
    fitted = HierarchicalClassifier("b").fit(known.values, known.groups)
    assert len(fitted.svms_) == svms
    assert fitted.svm_names()[0].startswith("b / ")
    assert fitted.score(new.values, new.groups) > 0.9


def test_small_classes_get_fixed_settings(clouds):
    table = clouds(sizes=(9, 9, 4))
    first, second = HierarchicalClassifier().fit(table.values, table.groups).svms_
    assert (first.searched_, second.searched_, second.settings_) == (True, False, (10, 10, 0.01))


def test_well_separated_classes_of_any_sizes_are_told_apart():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        y = np.r_[np.repeat([0, 1], rng.integers(6, 25, 2)), np.arange(50) % 2]
        X = rng.normal(size=(len(y), 28)) + 4 * np.outer(y, np.arange(28) < 6)
        assert SelectedSVM().fit(X[:-50], y[:-50]).score(X[-50:], y[-50:]) > 0.9


def test_missing_values_are_filled_inside_each_fold_as_an_imputer_in_the_pipeline_does():
    rng = np.random.default_rng(3)
    y = np.arange(40) % 2
    X = rng.normal(size=(40, 8)) + y[:, None] * np.linspace(0, 1.5, 8) + 5
    X[rng.random(X.shape) < 0.25] = np.nan
    grid = {"selectkbest__k": [2, 5], "svc__C": [0.1, 1, 10], "svc__gamma": [0.01, 0.1, 1]}
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), SelectKBest(), SVC())
    peer = GridSearchCV(pipeline, grid, scoring="balanced_accuracy").fit(X[:30], y[:30])
    sizes, Cs, gammas = grid.values()
    ours = SelectedSVM(sizes=sizes, Cs=Cs, gammas=gammas).fit(X[:30], y[:30])
    np.testing.assert_allclose(ours.decision_function(X[30:]), peer.decision_function(X[30:]), atol=1e-6)
