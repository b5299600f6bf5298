"""Baselines that measure label leakage in the option text, with no video, narration or question."""

from collections.abc import Sequence

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from tomdemo.steering.labelled_cases import LabelledCase, split_cases


def select_longest_option(case: LabelledCase) -> int:
    return max(range(len(case.options)), key=lambda option: len(case.options[option]))


def predict_from_options(training_cases: Sequence[LabelledCase], cases: Sequence[LabelledCase]) -> list[int]:
    """Return the option index that a bag-of-n-grams classifier predicts for each of `cases`.

    If `training_cases` is empty, use two-fold cross-validation over the groups of `cases`.
    """
    if not training_cases:
        first, second = split_cases(cases, 0.5, 0)
        predictions = {id(case): 0 for case in cases}
        for training_half, test_half in ((first, second), (second, first)) if first and second else ():
            predictions |= dict(zip(map(id, test_half), predict_from_options(training_half, test_half), strict=True))
        return [predictions[id(case)] for case in cases]
    # A counterbalanced set reuses its answers. Memorising them would score far below chance, so they are excluded.
    test_options = {text for case in cases for text in case.options}
    rows = [
        (text, index == case.answer)
        for case in training_cases
        for index, text in enumerate(case.options)
        if text not in test_options
    ]
    if len({is_correct for _, is_correct in rows}) < 2:
        return [0] * len(cases)
    vectorizer = CountVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|\S")
    classifier = make_pipeline(vectorizer, LogisticRegression(max_iter=1000)).fit(*zip(*rows, strict=True))
    return [int(classifier.decision_function(case.options).argmax()) for case in cases]
