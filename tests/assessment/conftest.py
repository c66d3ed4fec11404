import numpy as np
import pytest

from msdasr import assessment
from msdasr.assessment.conditions import Conditions
from msdasr.assessment.speakers import PAPER_GROUPS, FeatureTable, Speaker
from msdasr.corpus.read import read_corpus


@pytest.fixture(scope="package")
def simulated(tmp_path_factory):
    return assessment.simulate(tmp_path_factory.mktemp("simulated"), (10, 8, 7))


@pytest.fixture(scope="package")
def clips(simulated):
    return read_corpus(simulated)


@pytest.fixture(scope="package")
def table(simulated):
    return assessment.features(simulated)


@pytest.fixture(scope="package")
def model(table):
    return assessment.train(table)


@pytest.fixture(scope="package")
def clouds():
    """Makes a table of Gaussian noise in which group k is moved by ``shift`` along feature k."""

    def make(sizes=(10, 8, 7), groups=PAPER_GROUPS, shift=8.0, width=12, seed=0, length_shift=0.0):
        rng = np.random.default_rng(seed)
        speakers = tuple(
            Speaker(
                f"s{row:02}",
                groups[index],
                rng.normal(size=width) + shift * np.eye(width)[index],
                Conditions("set-a", False, 9.0, tuple(rng.normal(20 + index * length_shift, 1, 2).tolist())),
            )
            for row, index in enumerate(np.repeat(range(len(sizes)), sizes))
        )
        return FeatureTable("clouds", tuple(f"x{column}" for column in range(width)), speakers)

    return make
