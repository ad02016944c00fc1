import subprocess
import sys


def test_import_myst_nb_does_not_import_sqlalchemy():
    import_script = (
        "import sys; from aebook.site.deferred_imports import import_myst_nb; import_myst_nb(); "
        "import myst_nb.sphinx_ext; sys.exit('sqlalchemy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", import_script]).returncode == 0
