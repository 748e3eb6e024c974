import subprocess
import sys

import genbound


def test_every_public_name_can_be_imported_and_listed():
    names = {}
    exec("from genbound import *", names)
    assert names.keys() - {"__builtins__"} == set(genbound.__all__) >= {"certify", "bounds"}
    assert dir(genbound) == sorted([*genbound.__all__, "__version__"])


def test_importing_the_package_loads_no_heavy_library():
    code = "import sys, genbound; assert not {'numpy', 'jinja2'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)
