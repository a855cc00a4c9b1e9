import subprocess
import sys

from tourtrust.cli.loading import UNUSED

AFTER_A_COMMAND = """
import gc, random, sys
from contextlib import suppress
from tourtrust.cli import main
with suppress(SystemExit):
    main(["recommend", "newcomer", "--domain", "hotel", "--db", {db!r}])
print(gc.isenabled(), sorted(set({unwanted}) & set(sys.modules)))

import mesa, numpy
numpy.testing.assert_equal(1, 1)
assert len(mesa.discrete_space.HexGrid((2, 2), random=random.Random(0)).all_cells) == 4
grid = mesa.space.NetworkGrid(mesa.space.nx.path_graph(3))
print(grid.get_neighborhood(1), mesa.experimental.continuous_space.ContinuousSpace.__name__)"""


def test_a_command_leaves_unused_libraries_unloaded_and_yet_usable(db):
    code = AFTER_A_COMMAND.format(
        db=db, unwanted=[*UNUSED, "matplotlib", "numba.np.linalg", "scipy.spatial"]
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert done.stdout.splitlines()[-2:] == ["True []", "[0, 2] ContinuousSpace"], done.stderr
