import subprocess
import sys

import pytest

import aebook


def test_import_does_not_load_torch():
    import_script = (
        "import sys, aebook, aebook.theory.pca, aebook.data.real; sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", import_script]).returncode == 0


def test_getattr_resolves_every_export():
    assert "Autoencoder" in aebook.__all__
    for name in aebook.__all__:
        assert getattr(aebook, name).__name__ == name
        assert name in dir(aebook)


def test_getattr_raises_for_unknown_name():
    with pytest.raises(AttributeError, match="no attribute 'Encoder'"):
        aebook.Encoder  # noqa: B018
