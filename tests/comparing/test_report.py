from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from IPython.core.formatters import DisplayFormatter

import aebook
from aebook.theory.gains import Gain

HTML_COLUMN_NAME = "<b>$a$ & b</b>"


@pytest.fixture(scope="module")
def report():
    x = np.random.default_rng(0).normal(size=(100, 3)) * [1000, 1, 1]
    dataframe = pd.DataFrame(x, columns=[HTML_COLUMN_NAME, "b", "c"])
    computed_report = aebook.compare(dataframe, 1, x[:, 0] > 0, splits=1, seeds=2, steps=5)
    mse_by_model = {"mean": [123456.0], "PCA": [0.5], "autoencoder": [0.1, 0.3]}
    return replace(
        computed_report,
        mse={model_name: np.array(seed_errors) for model_name, seed_errors in mse_by_model.items()},
        trials=[replace(computed_report.trials[0], kept_step=np.array([0, 5]))],
        gain=Gain(0.3, 0, 0, 0.125),
    )


def test_report_prints_error_table_and_explains_mse_averaging(report):
    report_lines = str(report).splitlines()
    assert max(map(len, report_lines)) <= 72
    single_line_text = " ".join(str(report).split())
    assert "20 test rows, with 60 training and 20 validation rows" in single_line_text
    assert "averaged over rows and all 3 columns" in single_line_text
    assert "Probe error is the misclassification rate" in single_line_text
    for expected_row_prefix in [
        "mean 123,000 ",
        "PCA 0.500 ",
        "autoencoder 0.200 ± 0.14 ",
        "all columns 0",
    ]:
        assert any(" ".join(line.split()).startswith(expected_row_prefix) for line in report_lines)


@pytest.mark.parametrize(
    ("mean_improvement", "verdict_phrase", "difference_phrase", "probe_phrase"),
    [
        (
            0.3,
            "significantly better than the PCA",
            "lower by 0.300",
            "code is significantly better than",
        ),
        (
            -0.3,
            "significantly worse than the PCA",
            "higher by 0.300",
            "code is significantly worse than",
        ),
        (0.1, "includes zero", "lower by 0.100", "does not differ significantly"),
    ],
)
def test_report_wording_matches_sign_and_significance_of_improvement(
    report, mean_improvement, verdict_phrase, difference_phrase, probe_phrase
):
    improvement = Gain(mean_improvement, 0, 0, 0.125)
    report = replace(report, gain=improvement, probing=replace(report.probing, gain=improvement))
    for phrase in [
        verdict_phrase,
        f"Its MSE is {difference_phrase}",
        "± 0.125",
        "1 of 2 runs kept",
    ]:
        assert phrase in report.verdict
    assert probe_phrase in report._repr_html_()


def test_report_states_pca_fallback_and_metric(report):
    pca_fold = replace(report.trials[0], kept_step=np.zeros(2))
    assert replace(report, trials=[pca_fold]).verdict.startswith("No improvement over PCA.")
    standardised_report = replace(report, standardised_mse=report.mse)
    assert "Its standardised MSE" in standardised_report.verdict
    assert "MSE, original units   MSE, standardised" in str(standardised_report)


def test_report_html_matches_text_and_escapes_names(report):
    html_root = ElementTree.fromstring(DisplayFormatter().format(report)[0]["text/html"])
    assert html_root.find(".//b") is None
    assert HTML_COLUMN_NAME in "".join(html_root.itertext())
    printed_words = [word for word in str(report).split() if set(word) != {"-"}]
    assert " ".join(html_root.itertext()).split() == printed_words


def test_report_plot_shows_seeds_and_interval_in_notebook(report):
    figure = report.plot()
    mse_ax, probe_ax = figure.axes
    for ax, expected_errors_by_model in [(mse_ax, report.mse), (probe_ax, report.probing.error)]:
        np.testing.assert_equal(
            {line.get_label(): line.get_xdata() for line in ax.lines}, expected_errors_by_model
        )
    (confidence_band,) = mse_ax.patches
    assert (confidence_band.get_x(), confidence_band.get_width()) == (0.375, 0.25)
    assert "<svg" in DisplayFormatter().format(figure)[0]["image/svg+xml"]
    assert len(replace(report, probing=None).plot().axes) == 1
