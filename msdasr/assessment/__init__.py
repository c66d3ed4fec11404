"""Acoustic measures, and the classifier of Kodrasi et al. for neurotypical speech, dysarthria and apraxia of speech.

Names are imported when first used, so that importing one submodule loads neither scikit-learn nor Matplotlib.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from msdasr.assessment.classifier import HierarchicalClassifier as HierarchicalClassifier
    from msdasr.assessment.evaluation import evaluate as evaluate
    from msdasr.assessment.extraction import features as features
    from msdasr.assessment.judgments import read_judgments as read_judgments
    from msdasr.assessment.model import AssessmentModel as AssessmentModel
    from msdasr.assessment.model import train as train
    from msdasr.assessment.report import speaker_report as speaker_report
    from msdasr.assessment.simulation import simulate as simulate
    from msdasr.assessment.speakers import FeatureTable as FeatureTable
    from msdasr.assessment.summary import as_markdown as as_markdown
    from msdasr.assessment.table_files import write_features as write_features

_MODULES = {
    "AssessmentModel": "model",
    "FeatureTable": "speakers",
    "HierarchicalClassifier": "classifier",
    "as_markdown": "summary",
    "evaluate": "evaluation",
    "features": "extraction",
    "read_judgments": "judgments",
    "simulate": "simulation",
    "speaker_report": "report",
    "train": "model",
    "write_features": "table_files",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
